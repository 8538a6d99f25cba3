# Images that serve until they are stopped.

- names: [nginx, registry.k8s.io/nginx, registry.k8s.io/nginx-slim, registry.k8s.io/e2e-test-images/nginx]
  base: debian
  versions: {0: 30, 1: 31}
  command: [nginx, -g, daemon off;]
  wrapper: /docker-entrypoint.sh
  env: {NGINX_VERSION: 1.29.1}
  version_variable: NGINX_VERSION
  ports: [80]
  accounts: {nginx: 101}
  directories: {/var/cache/nginx: "0755", /docker-entrypoint.d: "0755"}
  programs: {/usr/sbin: nginx nginx-debug=nginx, /usr/bin: curl envsubst openssl}
  links: {/var/log/nginx/access.log: /dev/stdout, /var/log/nginx/error.log: /dev/stderr}
  files:
    /etc/nginx/nginx.conf: |
      user nginx;
      worker_processes auto;
      error_log /var/log/nginx/error.log notice;
      pid /run/nginx.pid;

      events {
          worker_connections 1024;
      }

      http {
          include /etc/nginx/mime.types;
          default_type application/octet-stream;
          access_log /var/log/nginx/access.log;
          include /etc/nginx/conf.d/*.conf;
      }
    /etc/nginx/conf.d/default.conf: |
      server {
          listen       80;
          server_name  localhost;

          location / {
              root   /usr/share/nginx/html;
              index  index.html index.htm;
          }
      }
    /etc/nginx/mime.types: |
      types {
          text/html html htm;
          text/css css;
          text/plain txt;
          application/javascript js;
          application/json json;
      }
    /etc/nginx/fastcgi_params: ""
    /usr/share/nginx/html/50x.html: |
      <!DOCTYPE html>
      <html><head><title>Error</title></head><body><h1>An error occurred.</h1></body></html>
    /usr/share/nginx/html/index.html: |
      <!DOCTYPE html>
      <html>
      <head>
      <title>Welcome to nginx!</title>
      </head>
      <body>
      <h1>Welcome to nginx!</h1>
      <p>This server is simulated by minik8s. It serves the files in /usr/share/nginx/html.</p>
      </body>
      </html>

- names: [nginxinc/nginx-unprivileged]
  base: nginx
  user: "101"
  directories: {/var/cache/nginx: "0775 101", /etc/nginx/conf.d: "0775 101"}
  files:
    /etc/nginx/nginx.conf: |
      pid /tmp/nginx.pid;
      events {}

      http {
          client_body_temp_path /tmp/client_temp;
          include /etc/nginx/mime.types;
          include /etc/nginx/conf.d/*.conf;
      }
    /etc/nginx/conf.d/default.conf: |
      server {
          listen       8080;
          root         /usr/share/nginx/html;
      }

- names: [httpd, registry.k8s.io/e2e-test-images/httpd]
  base: debian
  versions: {2: 4}
  command: [httpd-foreground]
  env: {HTTPD_PREFIX: /usr/local/apache2, PATH: "/usr/local/apache2/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
  workdir: /usr/local/apache2
  ports: [80]
  directories: {/usr/local/apache2/logs: "0755"}
  programs: {/usr/local/apache2/bin: ab apachectl htpasswd httpd, /usr/local/bin: httpd-foreground}
  files:
    /usr/local/apache2/conf/httpd.conf: |
      ServerRoot "/usr/local/apache2"
      Listen 80
      DocumentRoot "/usr/local/apache2/htdocs"
      DirectoryIndex index.html
    /usr/local/apache2/htdocs/index.html: |
      <html><body><h1>It works!</h1></body></html>

- names: [redis]
  base: debian
  versions: {2: 8, 3: 2, 4: 0, 5: 0, 6: 2, 7: 4, 8: 8}
  command: [redis-server]
  wrapper: /usr/local/bin/docker-entrypoint.sh
  workdir: /data
  ports: [6379]
  accounts: {redis: 999}
  directories: {/data: "0755 999"}
  programs: {/usr/local/bin: redis-benchmark redis-cli redis-sentinel redis-server}

- names: [mysql]
  base: minik8s/gnu
  versions: {5: 7, 8: 4, 9: 7}
  command: [mysqld]
  wrapper: /usr/local/bin/docker-entrypoint.sh
  ports: [3306]
  accounts: {mysql: 999}
  directories: {/var/lib/mysql: "1777 999", /etc/mysql/conf.d: "0755", /docker-entrypoint-initdb.d: "0755"}
  programs: {/usr/sbin: mysqld, /usr/bin: curl mysql mysqladmin mysqldump}

- names: [mariadb, percona]
  base: mysql
  command: [mariadbd]
  programs: {/usr/sbin: mariadbd, /usr/bin: mariadb=mysql mariadb-admin=mysqladmin}

- names: [postgres]
  base: debian
  versions: {9: 6, 10: 23, 11: 22, 12: 22, 13: 23, 14: 25, 15: 20, 16: 20, 17: 15, 18: 10}
  command: [postgres]
  wrapper: /usr/local/bin/docker-entrypoint.sh
  env: {PGDATA: /var/lib/postgresql/data}
  ports: [5432]
  accounts: {postgres: 999}
  directories: {/var/lib/postgresql/data: "1777 999", /run/postgresql: "1777 999", /docker-entrypoint-initdb.d: "0755"}
  programs: {/usr/local/bin: initdb pg_ctl pg_dump pg_isready postgres psql}

- names: [hashicorp/http-echo]
  entrypoint: [/http-echo]
  user: "65532:65532"
  ports: [5678]
  programs: {/: http-echo}

- names: [registry.k8s.io/coredns/coredns, registry.k8s.io/coredns, coredns/coredns]
  entrypoint: [/coredns]
  user: "65532:65532"
  ports: [53, 53/UDP]
  programs: {/: coredns}

- names: [registry.k8s.io/hpa-example]
  base: debian
  command: [apache2-foreground]
  ports: [80]
  programs: {/usr/local/bin: apache2-foreground=hpa-example, /usr/bin: curl ps}

# These answer on their ports, and do no more.
- {names: [memcached], base: minik8s/generic, ports: [11211]}
- {names: [mongo], base: minik8s/generic, ports: [27017]}
- {names: [rabbitmq], base: minik8s/generic, ports: [5672, 15672]}
- {names: [nats], base: minik8s/generic, ports: [4222, 8222]}
- {names: [zookeeper], base: minik8s/generic, ports: [2181]}
- {names: [cassandra], base: minik8s/generic, ports: [7000, 9042]}
- {names: [couchdb], base: minik8s/generic, ports: [5984]}
- {names: [neo4j], base: minik8s/generic, ports: [7474, 7687]}
- {names: [influxdb], base: minik8s/generic, ports: [8086]}
- {names: [elasticsearch], base: minik8s/generic, ports: [9200, 9300]}
- {names: [kibana], base: minik8s/generic, ports: [5601]}
- {names: [solr], base: minik8s/generic, ports: [8983]}
- {names: [consul], base: minik8s/generic, ports: [8500]}
- {names: [vault], base: minik8s/generic, ports: [8200]}
- {names: [registry], base: minik8s/generic, ports: [5000]}
- {names: [ghost], base: minik8s/generic, ports: [2368]}
- {names: [sonarqube], base: minik8s/generic, ports: [9000]}
- {names: [redmine], base: minik8s/generic, ports: [3000]}
- {names: [kong], base: minik8s/generic, ports: [8000, 8001]}
- {names: [eclipse-mosquitto], base: minik8s/generic, ports: [1883]}
- {names: [mongo-express], base: minik8s/generic, ports: [8081]}
- {names: [fluentd, logstash, telegraf, clickhouse, couchbase, flink, spark, odoo], base: minik8s/generic}
- names: [tomcat, tomee, jetty, jenkins, adminer, gcr.io/google-samples/hello-app, gcr.io/google-samples/node-hello,
          gcr.io/google-samples/kubernetes-bootcamp, registry.k8s.io/echoserver, kicbase/echo-server]
  base: minik8s/generic
  ports: [8080]
- names: [caddy, traefik, haproxy, varnish, php, wordpress, drupal, joomla, nextcloud, phpmyadmin, mediawiki, matomo,
          traefik/whoami, nginxdemos/hello, kennethreitz/httpbin]
  base: minik8s/generic
  ports: [80]
- {names: [registry.k8s.io/serve_hostname], base: minik8s/generic, ports: [9376]}
