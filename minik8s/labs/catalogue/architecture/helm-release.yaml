title: Install a chart, and upgrade it without losing its values
domain: architecture
level: intermediate
namespace: vinyl
task: |
  The folder `/opt/vinyl` on `controlplane` holds two versions of a Helm chart, `jukebox-1` and
  `jukebox-2`. Work at the prompt of `minik8s ssh controlplane`; you need `helm` on your own PATH.

  1. Install `jukebox-1` as the release `lounge` in the namespace `vinyl`, with 2 replicas and the genre `soul`.
  2. Upgrade that release to `jukebox-2`, with 3 replicas. It must still play soul.

  Set values through Helm, and do not edit the charts.
setup:
  - node: controlplane
    run: |
      mkdir -p /opt/vinyl/jukebox-1/templates && cd /opt/vinyl/jukebox-1
      printf 'apiVersion: v2\nname: jukebox\nversion: 1.0.0\nappVersion: mono\n' > Chart.yaml
      printf 'replicaCount: 1\nplaylist:\n  genre: polka\n' > values.yaml
      cat > templates/jukebox.yaml <<'EOF'
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: {{ .Release.Name }}
      spec:
        replicas: {{ .Values.replicaCount }}
        selector:
          matchLabels:
            app: {{ .Release.Name }}
        template:
          metadata:
            labels:
              app: {{ .Release.Name }}
          spec:
            containers:
              - name: jukebox
                image: hashicorp/http-echo:1.0
                args: ["-text={{ .Values.playlist.genre }} in {{ .Chart.AppVersion }} from {{ .Values.replicaCount }} speakers"]
      ---
      apiVersion: v1
      kind: Service
      metadata:
        name: {{ .Release.Name }}
      spec:
        selector:
          app: {{ .Release.Name }}
        ports:
          - port: 80
            targetPort: 5678
      EOF
      cp -r . ../jukebox-2
      sed -i 's/1.0.0/2.0.0/; s/mono/stereo/' ../jukebox-2/Chart.yaml
checks:
  - name: The release was installed as asked, and upgraded
    all:
      - {objects: secrets, selector: "owner=helm,name=lounge,status=deployed", each: int(self.metadata.labels.version) > 1}
      - {objects: replicasets, selector: app=lounge, where: "self.spec.template.spec.containers[0].args == ['-text=soul in mono from 2 speakers']"}
  - name: Three pods of the second chart play soul
    points: 2
    all:
      - {objects: pods, selector: app=lounge, count: 3, each: ready(self)}
      - {request: "http://lounge", equals: soul in stereo from 3 speakers}
  - name: The charts are unchanged
    guard: true
    node: controlplane
    run: cat /opt/vinyl/jukebox-1/values.yaml /opt/vinyl/jukebox-2/values.yaml | sort -u | grep -E 'replicaCount|genre'
    expect: "size(self.split('\\n')) == 2 && self.contains('genre: polka') && self.contains('replicaCount: 1')"
hints:
  - "`cat /opt/vinyl/jukebox-1/values.yaml` shows what can be set. `--set a.b=c` sets a nested value."
  - An upgrade that sets any value starts again from the chart's defaults. `helm -n vinyl get values lounge` shows what is left.
  - Give every value again, or add `--reuse-values`.
solution:
  steps:
    - &install
      command: helm -n vinyl install lounge /opt/vinyl/jukebox-1 --set replicaCount=2 --set playlist.genre=soul
      files: controlplane
    - {command: helm -n vinyl upgrade lounge /opt/vinyl/jukebox-2 --reuse-values --set replicaCount=3, files: controlplane}
  why: |
    Helm fills a chart's templates with values and applies the result. It has no server: each revision
    of a release, with its values, is a Secret in the namespace. `helm history` and `helm rollback` read
    those, and so does `--reuse-values`.
wrong:
  - name: the genre is lost in the upgrade
    steps: [*install, {command: helm -n vinyl upgrade lounge /opt/vinyl/jukebox-2 --set replicaCount=3, files: controlplane}]
  - name: scaled behind Helm's back
    steps:
      - *install
      - {command: helm -n vinyl upgrade lounge /opt/vinyl/jukebox-2, files: controlplane}
      - kubectl -n vinyl scale deployment lounge --replicas=3
  - name: the second chart at once
    steps: [{command: "helm -n vinyl install lounge /opt/vinyl/jukebox-2 --set replicaCount=3,playlist.genre=soul", files: controlplane}]
alternatives:
  - name: a file of values
    steps:
      - *install
      - {node: controlplane, run: "echo '{replicaCount: 3, playlist: {genre: soul}}' > /root/lounge.yaml"}
      - {command: helm -n vinyl upgrade lounge -f /root/lounge.yaml /opt/vinyl/jukebox-2, files: controlplane}
