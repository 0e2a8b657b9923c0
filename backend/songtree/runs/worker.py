"""The Celery side. It only carries ids; the runs table is the truth."""

from celery import Celery

from songtree.errors import InputError
from songtree.installation import Installation
from songtree.runs.execution import execute


def create_celery(site: Installation) -> Celery:
    if not (site.settings.broker_url and site.settings.database_url):
        raise InputError("Workers need both SONGTREE_DATABASE_URL and SONGTREE_BROKER_URL.")
    celery = Celery("songtree", broker=site.settings.broker_url.get_secret_value())
    # Early acknowledgement, Celery's default, is deliberate: leases recover lost runs, while a late
    # one would run a task twice once it outlasts Redis's visibility timeout.
    celery.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"max_retries": 1},
    )

    def execute_run(project_id: int, run_id: int) -> None:
        execute(site, project_id, run_id)

    celery.task(execute_run, name="execute", shared=False)
    return celery


def work(site: Installation, concurrency: int) -> None:
    """Compute runs until told to stop."""
    options = ["--concurrency", str(concurrency), "--loglevel", "INFO"]
    create_celery(site).worker_main(["worker", *options, "--without-gossip", "--without-mingle"])
