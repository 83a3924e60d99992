package target

import (
	"context"
	"errors"
	"math"
	"net/http"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
)

// Usage is what a target's process has used. Direct has no process, and so NaN throughout.
type Usage struct {
	// CPU is in nanoseconds, user and system together.
	CPU float64
	// Resident and Peak are bytes of memory.
	Resident, Peak float64
}

// Usage reads the target's use so far.
func (t *Target) Usage() (Usage, error) {
	if t.process == nil {
		return Usage{math.NaN(), math.NaN(), math.NaN()}, nil
	}
	process, err := procfs.NewProc(t.process.Pid)
	if err != nil {
		return Usage{}, err
	}
	status, statusErr := process.NewStatus()
	usage := Usage{Resident: float64(status.VmRSS), Peak: float64(status.VmHWM)}
	// The scheduler counts in nanoseconds, where the process's own total has 10 ms ticks.
	threads, threadsErr := procfs.AllThreads(t.process.Pid)
	for _, thread := range threads {
		times, err := thread.Schedstat()
		if err != nil {
			return Usage{}, err
		}
		usage.CPU += float64(times.RunningNanoseconds)
	}
	return usage, errors.Join(statusErr, threadsErr)
}

// Metrics returns the named counters and gauges of loopproxy, each summed over
// its labels. One that does not exist is an error, so that no check passes by a misspelling.
func (t *Target) Metrics(ctx context.Context, names ...string) ([]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.URL+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return nil, err
	}
	sums := make([]float64, len(names))
	for i, name := range names {
		if families[name] == nil {
			return nil, errors.New("no metric is named " + name)
		}
		for _, series := range families[name].GetMetric() {
			sums[i] += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
	return sums, nil
}
