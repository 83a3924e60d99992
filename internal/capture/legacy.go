package capture

import (
	"loopproxy/internal/detect"
	"loopproxy/internal/proxy"
	"loopproxy/internal/receipt"
)

// A Store saves the cuts of a proxy that gives no receipts.
type Store struct{ store }

// Save writes the cut to a new file in dir.
func (s *Store) Save(dir string, maxBytes int64, cut proxy.Cut) (string, error) {
	trip := receipt.Trip{Fuse: cut.Fuse, Rule: cut.Rule, Onset: cut.Onset}
	trip.Channel, _ = detect.ParseChannel(cut.Channel)
	for i := range trip.Texts {
		trip.Texts[i] = cut.Texts[detect.Channel(i).String()]
	}
	return s.save(dir, maxBytes, origin{Model: cut.Model, Dialect: cut.Dialect}, trip)
}
