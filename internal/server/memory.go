package server

import (
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"go.uber.org/zap"
)

// Relaying allocates next to nothing, so collecting early costs little and keeps
// garbage from doubling the memory of open requests.
const gcPercent = 25

// limitMemory has the garbage collector stay under 90% of a container's memory cap, unless GOMEMLIMIT is set.
func limitMemory(log *zap.Logger) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if _, err := memlimit.Set(); err != nil {
		log.Debug("no memory limit", zap.Error(err)) // only Linux has cgroups
	}
}
