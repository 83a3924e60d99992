package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestSidecarServesItsOwnPodOnly(t *testing.T) {
	d := manifest[*deployment](t, sidecarFile)
	pod, listen := d.Spec.Template.Spec, podLaunch(t, d).settings(t).Listen
	if !strings.HasPrefix(listen, "127.0.0.1:") {
		t.Errorf("the sidecar listens on %s", listen)
	}
	if want := (corev1.EnvVar{Name: "DEEPSEEK_BASE_URL", Value: "http://" + listen}); !slices.Contains(pod.Containers[0].Env, want) {
		t.Errorf("the agent has %v, want %v", pod.Containers[0].Env, want)
	}
	sidecar := pod.InitContainers[0]
	if sidecar.RestartPolicy == nil || *sidecar.RestartPolicy != corev1.ContainerRestartPolicyAlways || sidecar.StartupProbe == nil {
		t.Error("without restartPolicy Always and a startup probe, the agent does not start just after the proxy")
	}
}

// The main listener closes when a drain begins, and a sidecar's cannot be reached from outside the pod.
func TestProbesAndScrapesUseTheMetricsListener(t *testing.T) {
	monitor := manifest[*monitoringv1.PodMonitor](t, monitorFile)
	for _, file := range []string{sidecarFile, sharedFile} {
		d := manifest[*deployment](t, file)
		container, metrics := proxyContainer(t, d), podLaunch(t, d).settings(t).MetricsListen
		wantSelected(t, d, &monitor.Spec.Selector)
		wantPort(t, container, *monitor.Spec.PodMetricsEndpoints[0].Port, metrics)
		for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe, container.LivenessProbe} {
			if probe != nil {
				wantPort(t, container, probe.HTTPGet.Port.String(), metrics)
			}
		}
		if path := container.LivenessProbe.HTTPGet.Path; path != "/healthz" {
			t.Errorf("%s: the liveness probe asks %s, but only /healthz passes during a drain", file, path)
		}
	}
}

func TestSharedObjectsPointAtTheDeployment(t *testing.T) {
	d, service := manifest[*deployment](t, sharedFile), manifest[*corev1.Service](t, sharedFile)
	wantSelected(t, d, d.Spec.Selector)
	wantSelected(t, d, &metav1.LabelSelector{MatchLabels: service.Spec.Selector})
	wantSelected(t, d, manifest[*policyv1.PodDisruptionBudget](t, sharedFile).Spec.Selector)
	wantPort(t, proxyContainer(t, d), service.Spec.Ports[0].TargetPort.String(), podLaunch(t, d).settings(t).Listen)

	want := autoscalingv2.CrossVersionObjectReference{APIVersion: d.APIVersion, Kind: d.Kind, Name: d.Name}
	if got := manifest[*autoscalingv2.HorizontalPodAutoscaler](t, sharedFile).Spec.ScaleTargetRef; got != want {
		t.Errorf("the autoscaler scales %v, want %v", got, want)
	}
}

func TestStatusPageOpensUnderTheServicesNames(t *testing.T) {
	service := manifest[*corev1.Service](t, sharedFile).Name
	allowed := podLaunch(t, manifest[*deployment](t, sharedFile)).settings(t).AllowedHosts
	if full := service + "." + namespace + ".svc"; !slices.Equal(allowed, []string{service, full, full + ".cluster.local"}) {
		t.Errorf("allowed_hosts is %q", allowed)
	}
}

func wantSelected(t *testing.T, d *deployment, selector *metav1.LabelSelector) {
	t.Helper()
	matcher, err := metav1.LabelSelectorAsSelector(selector)
	succeed(t, err)
	if !matcher.Matches(labels.Set(d.Spec.Template.Labels)) {
		t.Errorf("%q does not select the pods of %s", matcher, d.Name)
	}
}

// wantPort checks that a named port is the listener, and that the listener is on every interface.
func wantPort(t *testing.T, container corev1.Container, name, listener string) {
	t.Helper()
	if !slices.ContainsFunc(container.Ports, func(p corev1.ContainerPort) bool {
		return p.Name == name && fmt.Sprintf(":%d", p.ContainerPort) == listener
	}) {
		t.Errorf("port %q does not reach the listener %s", name, listener)
	}
}
