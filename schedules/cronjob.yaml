# Build the image from the Dockerfile and name it below. Then:
#   kubectl create configmap preheat --from-file=preheat.yaml
#   kubectl create secret generic preheat --from-literal=MYSQL_DSN=... --from-literal=REDIS_URL=...
#   kubectl apply -f cronjob.yaml
# Set snapshot.dir to /var/lib/preheat. Give logs.paths as s3://, or mount the logs as one more volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: preheat-snapshots
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: preheat
spec:
  # The same as schedule.cron and schedule.timezone.
  schedule: "0 */4 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  # A window that was missed is still worth loading late.
  startingDeadlineSeconds: 10800
  jobTemplate:
    spec:
      activeDeadlineSeconds: 10800
      backoffLimit: 3
      # A retry mends neither a bad config (2) nor a full cache (4).
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [2, 4]}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            fsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: warmer
              image: preheat:local
              command: [warmer, run, --build, --log-json, --config, /etc/preheat/preheat.yaml]
              envFrom:
                - secretRef: {name: preheat}
              resources:
                requests: {cpu: "1", memory: 1Gi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/preheat, readOnly: true}
                - {name: snapshots, mountPath: /var/lib/preheat}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: config
              configMap: {name: preheat}
            - name: snapshots
              persistentVolumeClaim: {claimName: preheat-snapshots}
            - name: tmp
              emptyDir: {}
