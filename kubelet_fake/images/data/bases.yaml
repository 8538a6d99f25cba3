# Systems to build on. Each ends at once unless it is given a command.

- names: [minik8s/base]
  directories:
    {/tmp: "1777", /var/tmp: "1777", /root: "0700", /home: "0755", /run: "0755", /var/log: "0755", /usr/bin: "0755",
     /usr/sbin: "0755"}
  links: {/var/run: ../run}
  files:
    /etc/passwd: |
      root:x:0:0:root:/root:/bin/sh
      daemon:x:1:1:daemon:/usr/sbin:/bin/false
      bin:x:2:2:bin:/bin:/bin/false
      www-data:x:33:33:www-data:/var/www:/bin/false
      nobody:x:65534:65534:nobody:/home:/bin/false
    /etc/group: |
      root:x:0:
      daemon:x:1:
      bin:x:2:
      www-data:x:33:
      nogroup:x:65534:

- names: [busybox, registry.k8s.io/busybox, registry.k8s.io/e2e-test-images/busybox, quay.io/prometheus/busybox]
  base: minik8s/base
  versions: {1: 38}
  command: [sh]
  directories: {/var/www: "0755"}
  programs:
    /bin: &applets >-
      [ addgroup adduser arch arp arping ash awk base32 base64 basename bc bunzip2 busybox bzcat bzip2 cal cat chgrp
      chmod chown chroot cksum clear cmp comm cp cpio crond crontab cut date dc dd df diff dirname dmesg dos2unix du
      echo ed egrep env expand expr factor fallocate false fgrep find flock fold free fuser getopt grep groups gunzip
      gzip hd head hexdump hostid hostname id ifconfig install ip kill killall less link ln logger logname ls lsof
      md5sum mkdir mkfifo mknod mktemp more mount mountpoint mv nc netstat nice nl nohup nproc nslookup od passwd paste
      patch pgrep pidof ping ping6 pkill printenv printf ps pstree pwd readlink realpath reset rev rm rmdir route sed
      seq setsid sh sha1sum sha256sum sha512sum shuf sleep sort split stat strings stty su sum sync sysctl tac tail tar
      tee test time timeout top touch tr traceroute tree true truncate tty umount uname uniq unlink unzip uptime usleep
      vi watch wc wget which who whoami xargs xxd yes zcat
    /usr/sbin: httpd telnet

- names: [alpine]
  base: minik8s/base
  versions: {2: 7, 3: 24}
  command: [/bin/sh]
  directories: {/mnt: "0755", /opt: "0755", /srv: "0755", /usr/local/bin: "0755"}
  programs: {/bin: *applets, /sbin: apk, /usr/bin: env getent}
  files:
    /etc/alpine-release: "3.22.1\n"
    /etc/os-release: |
      NAME="Alpine Linux"
      ID=alpine
      VERSION_ID=3.22.1
      PRETTY_NAME="Alpine Linux v3.22"

- names: [minik8s/gnu]
  base: minik8s/base
  command: [bash]
  directories: {/mnt: "0755", /opt: "0755", /srv: "0755", /usr/local/bin: "0755"}
  links: {/bin: usr/bin, /sbin: usr/sbin}
  programs:
    /usr/bin: >-
      [ arch awk base32 base64 basename bash cat chgrp chmod chown cksum clear cmp comm cp cut date dd df diff dirname
      dmesg du echo egrep env expand expr factor false fgrep find flock fmt fold getent getopt grep groups gunzip gzip
      head hostid hostname id install join link ln logger logname ls md5sum mkdir mkfifo mknod mktemp more mount
      mountpoint mv nice nl nohup nproc numfmt od passwd paste pidof printenv printf pwd readlink realpath rev rm rmdir
      sed seq setsid sh sha1sum sha256sum sha512sum shuf sleep sort split stat stty su sum sync tac tail tar tee test
      timeout touch tr true truncate tty umount uname uniq unlink wc which who whoami xargs yes zcat
    /usr/sbin: chroot groupadd useradd

- names: [debian]
  base: minik8s/gnu
  versions: {7: 11, 8: 11, 9: 13, 10: 13, 11: 11, 12: 15, 13: 9}
  programs: {/usr/bin: apt apt-cache apt-get dash dpkg perl}
  files:
    /etc/debian_version: "12.11\n"
    /etc/os-release: |
      PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"
      NAME="Debian GNU/Linux"
      VERSION_ID="12"
      VERSION_CODENAME=bookworm
      ID=debian

- names: [ubuntu]
  base: debian
  versions: {12: 10, 14: 10, 16: 10, 18: 10, 19: 10, 20: 10, 21: 10, 22: 10, 23: 10, 24: 10, 25: 10, 26: 10}
  command: [/bin/bash]
  accounts: {ubuntu: 1000}
  programs: {/usr/bin: free kill pgrep pkill ps top uptime watch, /usr/sbin: sysctl}
  files:
    /etc/os-release: |
      PRETTY_NAME="Ubuntu 24.04 LTS"
      NAME="Ubuntu"
      VERSION_ID="24.04"
      VERSION_CODENAME=noble
      ID=ubuntu
      ID_LIKE=debian

- names: [centos, fedora, rockylinux, almalinux, amazonlinux, oraclelinux, quay.io/centos/centos, redhat/ubi8, redhat/ubi9]
  base: minik8s/gnu
  command: [/bin/bash]
  programs: {/usr/bin: curl dnf kill rpm vi yum}
  files:
    /etc/os-release: |
      NAME="Linux"
      ID="linux"
      ID_LIKE="rhel centos fedora"

- names: [archlinux, photon, buildpack-deps, gcc]
  base: minik8s/gnu
  programs: {/usr/bin: curl}

- names: [bash]
  base: alpine
  command: [bash]
  wrapper: /usr/local/bin/docker-entrypoint.sh
  programs: {/usr/local/bin: bash}

- names: [cirros]
  base: alpine
  programs: {/usr/bin: curl}

- names: [hello-world]
  base: busybox
  command: [echo, "Hello from a simulated container!"]

# What stands in for an image that the catalogue lacks. It has whatever tools a command may count on.
- names: [minik8s/generic]
  base: alpine
  entrypoint: [/usr/local/bin/generic-server]
  programs: {/bin: bash, /usr/bin: curl dig host jq, /usr/local/bin: generic-server}
