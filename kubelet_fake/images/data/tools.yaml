# Images for looking into a cluster, loading it, and running code.

- names: [registry.k8s.io/pause, kubernetes/pause, gcr.io/google_containers/pause, gcr.io/google-containers/pause]
  versions: {0: 8, 1: 0, 2: 0, 3: 10}
  entrypoint: [/pause]
  user: "65535:65535"
  programs: {/: pause}

- names: [curlimages/curl, quay.io/curl/curl]
  base: alpine
  command: [curl]
  wrapper: /entrypoint.sh
  user: curl_user
  workdir: /home/curl_user
  accounts: {curl_user: 100}
  directories: {/home/curl_user: "0755 100"}
  programs: {/usr/bin: curl}
  files:
    /entrypoint.sh: |
      #!/bin/sh
      case "$1" in -*) set -- curl "$@" ;; *) command -v "$1" >/dev/null || set -- curl "$@" ;; esac
      exec "$@"

- names: [alpine/curl, appropriate/curl]
  base: curlimages/curl
  user: root
  workdir: /

- names: [radial/busyboxplus, yauritux/busybox-curl]
  base: busybox
  programs: {/usr/bin: curl}

- names: [nicolaka/netshoot]
  base: alpine
  command: [zsh]
  workdir: /root
  programs:
    /bin: bash zsh=bash
    /usr/bin: ab curl dig drill git host iperf3 iptables jq mtr nmap openssl socat ss strace tcpdump telnet vim

- names: [wbitt/network-multitool, praqma/network-multitool]
  base: nicolaka/netshoot
  command: [generic-server]
  workdir: /
  env: {MINIK8S_PORTS: "80/TCP,443/TCP"}
  programs: {/usr/sbin: generic-server}

- names:
    [registry.k8s.io/e2e-test-images/jessie-dnsutils, gcr.io/kubernetes-e2e-test-images/dnsutils, tutum/dnsutils,
     gcr.io/kubernetes-e2e-test-images/jessie-dnsutils, registry.k8s.io/e2e-test-images/dnsutils]
  base: debian
  programs: {/usr/bin: dig host nslookup ping ps}

- names: [registry.k8s.io/e2e-test-images/agnhost]
  base: alpine
  entrypoint: [/agnhost]
  command: [pause]
  env: {MINIK8S_PORTS: "80/TCP,8080/TCP,9376/TCP"}
  programs: {/bin: bash, /usr/bin: curl dig host ss, /usr/libexec: generic-server liveness pause}
  links: {/usr/bin/agnhost: /agnhost}
  files:
    /agnhost: |
      #!/bin/sh
      case "$1" in
        pause) exec /usr/libexec/pause ;;
        liveness) exec /usr/libexec/liveness ;;
        netexec|serve-hostname|test-webserver|porter|nettest|grpc-health-checking|webhook) ;;
        *) echo "agnhost: minik8s does not simulate \"$1\"" >&2; exit 126 ;;
      esac
      for word in "$@"; do
        case "$word" in --*port=*) export MINIK8S_PORTS="${word#*=}/TCP" ;; esac
      done
      exec /usr/libexec/generic-server

- names: [registry.k8s.io/liveness]
  command: [/server]
  programs: {/: server=liveness}

- names: [polinux/stress]
  base: alpine
  programs: {/bin: bash, /usr/local/bin: stress}

- names: [progrium/stress, vish/stress]
  base: polinux/stress
  entrypoint: [stress]

- names: [python, pypy]
  base: debian
  versions: {2: 7, 3: 15}
  command: [python3]
  programs: {/usr/local/bin: pip pip3 python python3, /usr/bin: curl ps wget}

- names: [node]
  base: debian
  command: [node]
  wrapper: /usr/local/bin/docker-entrypoint.sh
  accounts: {node: 1000}
  programs: {/usr/local/bin: node npm npx yarn, /usr/bin: curl ps wget}

- names: [perl]
  base: debian
  versions: {5: 44}
  command: [perl, -de0]
  programs: {/usr/local/bin: cpanm perl, /usr/bin: curl ps wget}

- names: [golang]
  base: debian
  workdir: /go
  programs: {/usr/local/bin: go gofmt, /usr/bin: curl git ps wget}

- names: [ruby]
  base: debian
  command: [irb]
  programs: {/usr/local/bin: bundle gem irb ruby, /usr/bin: curl ps wget}

- names: [rust]
  base: debian
  programs: {/usr/local/bin: cargo rustc, /usr/bin: curl ps wget}

- names: [openjdk, eclipse-temurin, amazoncorretto, maven, gradle]
  base: debian
  programs: {/usr/bin: curl gradle java javac jshell mvn}

- names: [docker]
  base: alpine
  programs: {/usr/local/bin: docker dockerd}
