package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"loopproxy/bench/target"
	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

// scans times the scan command, from its start to its exit, on a healthy stream of two sizes.
func scans(c traffic.Case, _ time.Duration) sampler {
	var captured [][]byte
	for _, chars := range []int{100_000, 1_000_000} {
		captured = append(captured, newStream(c, kibibyte, mock.Think(c.Prose(1, chars/5)), mock.Say(c.Prose(2, chars*4/5))).answer)
	}
	return func(r route) (values []float64, err error) {
		program, err := r.launcher.Program(r.ctx, target.Loopproxy)
		if err != nil {
			return nil, err
		}
		path := filepath.Join(r.launcher.Scratch, "captured.sse")
		for _, stream := range captured {
			if err := os.WriteFile(path, stream, 0o600); err != nil {
				return nil, err
			}
			scan, start := exec.CommandContext(r.ctx, program, "scan", path), time.Now()
			scan.Env = []string{"HOME=" + r.launcher.Scratch}
			if output, err := scan.CombinedOutput(); err != nil {
				return nil, fmt.Errorf("%w: %s", err, output)
			}
			values = append(values, float64(len(stream))/1e6/time.Since(start).Seconds())
		}
		return values, nil
	}
}
