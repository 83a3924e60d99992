package proxy

import (
	"sync"
	"weak"

	"loopproxy/internal/body"
	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/recovery"
	"loopproxy/internal/route"
	"loopproxy/internal/sanitize"
	"loopproxy/internal/steps"
	"loopproxy/internal/upstream"
)

// readers read histories, and remember what they have seen.
type readers struct {
	parser    *dialect.Parser
	sanitizer *sanitize.Sanitizer
	steps     *steps.Finder
}

func newReaders(cacheBytes int64) readers {
	return readers{dialect.NewParser(cacheBytes * 2 / 5), sanitize.New(cacheBytes * 2 / 5), steps.New(cacheBytes / 5)}
}

// conversation is a request's history. Few requests need theirs once it is sent, so it is then read
// again from the kept body each time.
type conversation struct {
	readers
	dialect  *dialect.Dialect
	kept     *body.Kept
	options  sanitize.Options
	language func() marker.Language

	// first and its review serve until the first attempt is sent.
	first  *dialect.Request
	review sanitize.Review
	// reread spares one retry several readings, and keeps no memory from the collector.
	reread weak.Pointer[dialect.Request]
}

func newConversation(readers readers, request *dialect.Request, kept *body.Kept, r *route.Route, mode string) *conversation {
	settings := r.Guard.Detect
	c := &conversation{readers: readers, dialect: request.Dialect, kept: kept, first: request, options: sanitize.Options{
		Scrub: mode == config.ModeEnforce && r.Sanitize.Enabled, HonourOff: r.AllowOverride,
		Signed: r.Target.Provider.Verifies(request.Model), Detect: [3]detect.Options{settings, settings, settings},
	}}
	c.language = sync.OnceValue(func() marker.Language { return read(c, recovery.LanguageOf) })
	c.review = c.sanitizer.Review(request, c.options)
	return c
}

func (c *conversation) request() (*dialect.Request, error) {
	if c.first != nil {
		return c.first, nil
	}
	if request := c.reread.Value(); request != nil {
		return request, nil
	}
	bytes, err := c.kept.Load()
	if err != nil {
		return nil, err
	}
	request, err := c.parser.Parse(c.dialect, bytes)
	c.reread = weak.Make(request)
	return request, err
}

// payload returns the body of an attempt.
func (c *conversation) payload(changes dialect.Changes, scrubbed bool) *upstream.Payload {
	return upstream.NewLazyPayload(func() ([][]byte, error) { return c.build(changes, scrubbed) }, c.kept.Park)
}

func (c *conversation) build(changes dialect.Changes, scrubbed bool) ([][]byte, error) {
	c.kept.Unpark()
	request, err := c.request()
	if err != nil {
		return nil, err
	}
	if scrubbed && c.first == nil {
		c.review = c.sanitizer.Review(request, c.options)
	}
	if scrubbed {
		changes.Replace = c.review.Replace
	}
	c.first, c.review = nil, sanitize.Review{}
	return request.Build(changes), nil
}

// read returns something of the history, or nothing if that is lost.
func read[T any](c *conversation, of func(*dialect.Request) T) (value T) {
	defer c.kept.Borrow()()
	if request, err := c.request(); err == nil {
		value = of(request)
	}
	return value
}

func (c *conversation) prompt() []byte {
	return read(c, func(r *dialect.Request) []byte { return r.Prompt(len(r.Items), detect.MaxPromptBytes) })
}

// Language implements recovery.Conversation.
func (c *conversation) Language() marker.Language { return c.language() }

// Links implements recovery.Conversation.
func (c *conversation) Links() []string { return read(c, recovery.LinksOf) }
