# Casework for `serve` and `runner`. Mount your project at /project, or build on this image and copy it there.
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/casework \
    && /opt/casework/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[postgres,s3,google,bedrock,otel,ocr,examples]"

FROM python:3.13-slim
COPY --from=build /opt/casework /opt/casework
RUN useradd --create-home casework && install -d -o casework /project /data /outputs
USER casework
WORKDIR /project
ENV PATH=/opt/casework/bin:$PATH CASEWORK_OUTPUTS=/outputs CASEWORK_LOG_FORMAT=json
EXPOSE 8420
HEALTHCHECK CMD ["python", "-c", "import urllib.request as it; it.urlopen('http://127.0.0.1:8420/healthz')"]
ENTRYPOINT ["casework"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8420", "--data", "/data"]
