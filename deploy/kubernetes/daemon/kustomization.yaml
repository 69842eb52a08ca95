apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, deployment.yaml]
images:
  # Where you pushed the image built from deploy/docker/Dockerfile.
  - {name: reconcile, newName: registry.example.com/reconcile, newTag: latest}
