package check

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	sidecarFile = "kubernetes/sidecar.yaml"
	sharedFile  = "kubernetes/deployment.yaml"
	monitorFile = "kubernetes/podmonitor.yaml"
)

type deployment = appsv1.Deployment

// decode refuses unknown kinds, and fields that are unknown, repeated or in the wrong case.
func decode(content []byte) ([]runtime.Object, error) {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		appsv1.AddToScheme, autoscalingv2.AddToScheme, corev1.AddToScheme, monitoringv1.AddToScheme, policyv1.AddToScheme)
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, err
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(content)))
	var objects []runtime.Object
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		object, _, err := decoder.Decode(document, nil, nil)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// manifest decodes a whole file and returns its object of type T.
func manifest[T runtime.Object](t *testing.T, file string) (found T) {
	t.Helper()
	objects, err := decode(read(t, file))
	succeed(t, err)
	for _, object := range objects {
		if match, ok := object.(T); ok {
			return match
		}
	}
	t.Fatalf("%s has no %T", file, found)
	return found
}

func proxyContainer(t *testing.T, d *deployment) corev1.Container {
	t.Helper()
	pod := d.Spec.Template.Spec
	containers := slices.Concat(pod.InitContainers, pod.Containers)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "loopproxy" })
	if i < 0 {
		t.Fatalf("%s has no loopproxy container", d.Name)
	}
	return containers[i]
}

// namespace is where the manifests are taken to be applied.
const namespace = "team"

func podLaunch(t *testing.T, d *deployment) launch {
	t.Helper()
	container, l := proxyContainer(t, d), imageLaunch(t)
	var references []string
	for _, variable := range container.Env {
		value := strings.NewReplacer(references...).Replace(variable.Value)
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			value = namespace
		}
		l.env, references = append(l.env, variable.Name+"="+value), append(references, "$("+variable.Name+")", value)
	}
	grace := *d.Spec.Template.Spec.TerminationGracePeriodSeconds
	if container.Lifecycle != nil {
		grace -= container.Lifecycle.PreStop.Sleep.Seconds
	}
	l.args, l.killAfter, l.memory = container.Args, time.Duration(grace)*time.Second, container.Resources.Limits.Memory().Value()
	return l
}

func TestDecodingRefusesAMisspeltField(t *testing.T) {
	misspelt := bytes.Replace(read(t, sidecarFile), []byte("restartPolicy"), []byte("restartpolicy"), 1)
	if _, err := decode(misspelt); !runtime.IsStrictDecodingError(err) {
		t.Errorf("got %v, want a strict decoding error", err)
	}
}
