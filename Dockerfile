# Serves a saved model with no network, as a user who is not root. See docs/server.md.
FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /opt/sortal/
COPY src /opt/sortal/src
RUN pip install --no-cache-dir "/opt/sortal[serve]"
RUN useradd --uid 10001 --create-home sortal

ARG MODEL=model
COPY --chown=10001 ${MODEL} /home/sortal/model
USER 10001
WORKDIR /home/sortal
# A new volume takes the owner of the folder that it is mounted on, and otherwise belongs to root.
RUN mkdir -p /tmp/workbench
ENV HF_HOME=/home/sortal/hub SORTAL_CACHE=/tmp/cache
# This downloads the encoder, unless the model holds it.
RUN python -c "import sortal; sortal.load('model', speed='exact').predict(['Getting ready.'])"
ENV HF_HUB_OFFLINE=1

EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["sortal", "serve", "model", "--host=0.0.0.0", "--port=8000", "--no-cache", "--workspace=/tmp/workbench"]
