FROM python:3.12-slim AS build
RUN python -m venv /opt/minik8s
COPY . /source
RUN /opt/minik8s/bin/pip install --no-cache-dir /source

FROM python:3.12-slim
COPY --from=build /opt/minik8s /opt/minik8s
# A new volume takes its owner from the folder on which it is first mounted.
RUN useradd --uid 10001 --user-group --no-create-home minik8s \
 && install -d -m 700 -o minik8s -g minik8s \
      /data/apiserver /data/kubelet /data/control-plane \
      /credentials/apiserver /credentials/controller-manager /credentials/scheduler /credentials/kubelet
ENV PATH=/opt/minik8s/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
ENTRYPOINT ["minik8s"]
CMD ["--help"]
