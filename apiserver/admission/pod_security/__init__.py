"""PodSecurity: holds a namespace's pods to the Pod Security Standard that its labels name."""
