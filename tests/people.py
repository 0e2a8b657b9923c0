"""Accounts for tests."""

from songtree.service.accounts.credentials import invite, issue_token
from songtree.service.tables.accounts import User

PASSWORD = "three quiet humpbacks"


def bearer(site, name, *, administrator=False):
    """Headers that act as this user, whose account is made if need be."""
    with site.sessions.begin() as db:
        if db.get(User, name) is None:
            invite(db, name, administrator=administrator)
        return {"Authorization": f"Bearer {issue_token(db, db.get(User, name), 'api')}"}
