replicas: 2
tag: "1.27"
greeting: hello
