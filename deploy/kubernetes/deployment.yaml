# One loopproxy for a team, at http://loopproxy:8787 (Kubernetes 1.30 or later).
# Replicas share nothing and need no session affinity.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: loopproxy
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: loopproxy
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: loopproxy
        loopproxy: shared # selected by the PodMonitor
    spec:
      # Longer than the preStop sleep plus drain_timeout.
      terminationGracePeriodSeconds: 340
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: loopproxy
      containers:
        - name: loopproxy
          image: loopproxy:local
          args: ["serve", "--listen=:8787", "--metrics-listen=:9787"]
          env:
            - name: LOOPPROXY_LIMITS_TOTAL_REQUEST_BYTES
              value: 256MiB # a quarter of the memory limit; raise them together
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            # The names under which a browser may open the status page. Add your Ingress's host.
            - name: LOOPPROXY_ALLOWED_HOSTS
              value: loopproxy,loopproxy.$(NAMESPACE).svc,loopproxy.$(NAMESPACE).svc.cluster.local
            # Unlocks excerpts on the page, if the Secret exists.
            - name: LOOPPROXY_STATUS_TOKEN
              valueFrom: {secretKeyRef: {name: loopproxy, key: status-token, optional: true}}
          ports:
            - {name: http, containerPort: 8787}
            - {name: loop-metrics, containerPort: 9787}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          readinessProbe:
            httpGet: {path: /readyz, port: loop-metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: loop-metrics}
            timeoutSeconds: 5
          lifecycle:
            # Keep accepting until every node has taken this pod out of the Service.
            preStop:
              sleep: {seconds: 10}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: loopproxy-tmp, mountPath: /tmp}
      volumes:
        - {name: loopproxy-tmp, emptyDir: {}} # under load, requests wait here for a retry, encrypted
---
apiVersion: v1
kind: Service
metadata:
  name: loopproxy
spec:
  selector:
    app.kubernetes.io/name: loopproxy
  ports:
    - {name: http, port: 8787, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: loopproxy
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: loopproxy}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: loopproxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: loopproxy
