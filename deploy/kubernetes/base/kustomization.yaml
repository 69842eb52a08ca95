# What ../daemon and ../cronjob share. Apply one of those two, after making the secret:
#   kubectl create secret generic reconcile --from-env-file=FILE
# where FILE sets SOURCE_URL, TARGET_URL and RECONCILE_TOKEN.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [state.yaml]
configMapGenerator:
  - name: reconcile
    files: [reconcile.yaml]
