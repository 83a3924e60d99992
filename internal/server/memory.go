package server

import (
	"github.com/KimMachineGun/automemlimit/memlimit"
	"go.uber.org/zap"
)

// limitMemory has the garbage collector stay under 90% of a container's memory cap, unless GOMEMLIMIT is set.
func limitMemory(log *zap.Logger) {
	if _, err := memlimit.Set(); err != nil {
		log.Debug("no memory limit", zap.Error(err)) // only Linux has cgroups
	}
}
