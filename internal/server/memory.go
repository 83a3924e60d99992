package server

import (
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"go.uber.org/zap"

	"loopproxy/internal/config"
)

// Relaying allocates next to nothing, so collecting early costs little and keeps
// garbage from doubling the memory of open requests.
const gcPercent = 25

// limitMemory has the garbage collector stay under 90% of a container's memory cap, unless GOMEMLIMIT is set.
func limitMemory(log *zap.Logger, limits config.Limits) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	limit, err := memlimit.Set()
	if err != nil || limit == math.MaxInt64 {
		log.Debug("no memory limit", zap.Error(err)) // only Linux has cgroups
		return
	}
	field := zap.String("memory_limit", humanize.IBytes(uint64(limit)))
	if limits.TotalRequestBytes+limits.CacheBytes > limit {
		log.Warn("requests may take more memory than there is; lower limits.total_request_bytes", field)
	} else {
		log.Debug("memory is limited", field)
	}
}
