package server

import (
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"go.uber.org/zap"
)

// paceCollector has the garbage collector stay under 90% of a container's memory cap, unless GOMEMLIMIT is set.
//
// It returns a ballast, which is never touched. Go has no other floor for a small heap, and would
// collect during every long history's upload.
func paceCollector(log *zap.Logger) (ballast []byte) {
	if _, err := memlimit.Set(); err != nil {
		log.Debug("no memory limit", zap.Error(err)) // only Linux has cgroups
	}
	return make([]byte, min(12<<20, debug.SetMemoryLimit(-1)/64))
}
