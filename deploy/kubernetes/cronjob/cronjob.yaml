# Runs every job once a night, with history and alerts. A run that leaves drift is a failed Job.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: reconcile
spec:
  schedule: "30 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          # Time for the write batch in hand to commit.
          terminationGracePeriodSeconds: 120
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          volumes:
            - {name: config, configMap: {name: reconcile}}
            - {name: state, persistentVolumeClaim: {claimName: reconcile-state}}
            - {name: spill, emptyDir: {}}
          containers:
            - name: reconcile
              image: reconcile
              args: [run]
              envFrom:
                - secretRef: {name: reconcile}
              volumeMounts:
                - {name: config, mountPath: /etc/reconcile, readOnly: true}
                - {name: state, mountPath: /var/lib/reconcile}
                - {name: spill, mountPath: /tmp}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              resources:
                requests: {cpu: 250m, memory: 256Mi}
                limits: {memory: 1Gi}
