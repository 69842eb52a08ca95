# The history is SQLite and relies on file locks: use block storage, not NFS.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reconcile-state
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
