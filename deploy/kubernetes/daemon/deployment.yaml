apiVersion: apps/v1
kind: Deployment
metadata:
  name: reconcile
spec:
  # Two daemons cannot share a state folder.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: reconcile}
  template:
    metadata:
      labels: {app.kubernetes.io/name: reconcile}
    spec:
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
          args: [daemon]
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
            limits: {memory: 2Gi} # 512Mi for each of max_jobs
          ports:
            - {name: http, containerPort: 9464}
          # Not /healthz: it fails while the state's disk is full, and the daemon must stay up to tell of that.
          readinessProbe:
            tcpSocket: {port: http}
          livenessProbe:
            tcpSocket: {port: http}
            periodSeconds: 30
            timeoutSeconds: 10
---
apiVersion: v1
kind: Service
metadata:
  name: reconcile
spec:
  selector: {app.kubernetes.io/name: reconcile}
  ports:
    - {name: http, port: 9464, targetPort: http}
