# An agent with loopproxy as its native sidecar (Kubernetes 1.29 or later).
# Copy the lines marked "sidecar" into your own pod template.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: agent
        loopproxy: sidecar # sidecar: selected by the PodMonitor
    spec:
      # sidecar: drain_timeout starts only when the agent has exited, so add the time that takes.
      terminationGracePeriodSeconds: 360
      containers:
        - name: agent
          image: your-agent:local
          env:
            - name: DEEPSEEK_BASE_URL # sidecar
              value: http://127.0.0.1:8787
      initContainers: # sidecar: starts before the agent and stops after it
        - name: loopproxy
          image: loopproxy:local
          restartPolicy: Always
          # Only this pod can reach the proxy. Probes and Prometheus use the other port.
          args: ["serve", "--listen=127.0.0.1:8787", "--metrics-listen=:9787"]
          env:
            - name: LOOPPROXY_LIMITS_TOTAL_REQUEST_BYTES
              value: 128MiB # a quarter of the memory limit; raise them together
          ports:
            - {name: loop-metrics, containerPort: 9787}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 512Mi}
          startupProbe:
            httpGet: {path: /readyz, port: loop-metrics}
            periodSeconds: 1
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: loop-metrics}
            timeoutSeconds: 5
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
