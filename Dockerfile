FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
ENV UV_PROJECT_ENVIRONMENT=/opt/songtree UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
RUN uv sync --frozen --no-dev --no-editable --extra m4a

FROM python:3.11-slim
RUN useradd --uid 1000 --create-home songtree && install -d -o songtree /data
COPY --from=build /opt/songtree /opt/songtree
ENV PATH=/opt/songtree/bin:$PATH SONGTREE_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels
USER songtree
EXPOSE 8000
CMD ["songtree", "serve", "--host", "0.0.0.0", "--no-browser"]
