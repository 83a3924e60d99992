package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"loopproxy/internal/body"
	"loopproxy/internal/browser"
	"loopproxy/internal/config"
	"loopproxy/internal/dialect"
	"loopproxy/internal/receipt"
	"loopproxy/internal/route"
	"loopproxy/internal/upstream"
)

// A request for which there is no memory is relayed unread after this long. Where routes have to
// read its model it can only be refused, and so waits longer.
const (
	memoryPatience       = time.Second
	routedMemoryPatience = 10 * time.Second
)

// intake reads a request and finds its route.
type intake struct {
	*call
	routes *route.Table
	shared *shared
}

// admit returns the exchange that guards a request, or nil if it has dealt with it in another way.
func (i *intake) admit() *exchange {
	top, hasRoutes := i.routes.Default, i.routes.HasRoutes()
	if i.dialect != nil {
		i.record.Dialect = i.dialect.Name
	}
	mode, valid := i.modeOn(top)
	mayNameModel := i.dialect != nil || i.in.Method == http.MethodPost && (i.declaresJSON() || i.declaresNothing())
	upload := body.NewUpload(i.client, i.in.Body, top.Limits.ClientTimeout)
	switch {
	case !valid:
		return nil
	case !mayNameModel || !hasRoutes && (i.dialect == nil || isSwitchedOff(mode, top)):
		i.passUnread(top.Target, upload, upload)
		return nil
	}
	share, patience := i.shared.memory.Share(), memoryPatience
	if hasRoutes {
		patience = routedMemoryPatience
	}
	read, err := body.Read(upload, i.in.ContentLength, top.Limits.RequestBytes, &share, i.record.Began.Add(patience))
	kept := i.shared.bodies.Keep(read, share)
	var x *exchange
	switch {
	case err == nil:
		x = i.route(read, kept)
	case errors.Is(err, body.ErrNoMemory) && !hasRoutes:
		i.record.noteUnguarded(receipt.Memory)
		i.passUnread(top.Target, upload, io.MultiReader(bytes.NewReader(read), upload))
	default:
		kept.Close()
		i.refuseBody(err, top)
	}
	if x == nil {
		kept.Close()
	}
	return x
}

func (i *intake) declaresJSON() bool { return strings.Contains(i.mediaType(), "json") }

// declaresNothing reports whether the body has the type that curl, fetch or Python give to any text.
func (i *intake) declaresNothing() bool {
	return slices.Contains([]string{"", "application/x-www-form-urlencoded", "text/plain"}, i.mediaType())
}

func (i *intake) mediaType() string {
	name, _, _ := strings.Cut(i.in.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(name))
}

// isSwitchedOff reports whether not even the hard cap applies.
func isSwitchedOff(mode string, r *route.Route) bool {
	return mode == config.ModeOff && r.Mode != config.ModeEnforce
}

// modeOn returns the request's mode on a route, or refuses the request.
func (i *intake) modeOn(r *route.Route) (mode string, valid bool) {
	asked := strings.ToLower(i.in.Header.Get(upstream.ModeHeader))
	if i.record.OptOut = ""; asked == "" || !r.AllowOverride {
		return r.Mode, true
	}
	if valid = slices.Contains([]string{config.ModeEnforce, config.ModeObserve, config.ModeOff}, asked); !valid {
		i.refuse(http.StatusBadRequest, "bad_request", upstream.ModeHeader+" must be enforce, observe or off")
	} else if asked != config.ModeEnforce && asked != r.Mode && i.dialect != nil {
		i.record.OptOut = "header"
	}
	return asked, valid
}

// route takes a request that has been read to the route of its model.
func (i *intake) route(read []byte, kept *body.Kept) *exchange {
	var request *dialect.Request
	reason := receipt.NotJSON
	if !receipt.Survive(&i.record.Faults, "request", func() { request, _ = i.shared.parser.Parse(i.speech(), read) }) {
		reason = receipt.Faulted
	}
	if request == nil {
		i.passUnparsed(read, kept, reason)
		return nil
	}
	r := i.routes.For(request.Model)
	i.record.Model, i.record.Route = request.Model, r.Number
	if r.Target.HasOwnKey() && browser.FromForeignPage(i.in, r.AllowedHosts) {
		i.refuse(http.StatusForbidden, "foreign_page", "a web page may not use this route's key; add its host to allowed_hosts")
		return nil
	}
	mode, valid := i.modeOn(r)
	if !valid {
		return nil
	}
	if i.dialect == nil || !request.IsModelCall() {
		i.record.Dialect, i.record.Model = "", ""
	}
	changes := dialect.Changes{}
	switch {
	case i.record.Dialect == "" || isSwitchedOff(mode, r):
	case len(read) >= body.MinParkedBytes && i.shared.bodies.PackedBytes() > i.shared.memory.ForArrivals()*2/3: // the rest is for bodies in passing
		i.record.noteUnguarded(receipt.Memory)
	default:
		var x *exchange
		if !receipt.Survive(&i.record.Faults, "request", func() { x, changes = newExchange(i.call, i.shared, r, mode, request, kept) }) {
			i.record.noteUnguarded(receipt.Faulted)
		} else if x != nil {
			return x
		}
	}
	changes.DropPrivate = r.Target.IsStranger()
	i.passRead(r.Target, request.Build(changes), kept)
	return nil
}

// passUnparsed relays a body that cannot be read, unless it might then go to the wrong upstream.
func (i *intake) passUnparsed(read []byte, kept *body.Kept, reason receipt.Unguarded) {
	if i.dialect == nil && !i.declaresJSON() {
		reason = "" // it never claimed to be JSON
	} else if i.routes.HasRoutes() && len(read) > 0 {
		i.refuse(http.StatusBadRequest, "bad_request", "routes go by a request's model, so its body must be one JSON object, not compressed")
		return
	}
	i.record.noteUnguarded(reason)
	i.passRead(i.routes.Default.Target, [][]byte{read}, kept)
}

func (i *intake) refuseBody(err error, top *route.Route) {
	control := http.NewResponseController(i.client)
	i.client.Header().Set("Connection", "close") // the rest of the body may stay unread
	_ = control.EnableFullDuplex()               // HTTP/2 needs no asking
	switch budget := i.shared.memory.ForArrivals(); {
	case errors.Is(err, body.ErrTooLarge):
		i.refuse(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the request is larger than limits.request_bytes (%d bytes)", top.Limits.RequestBytes))
	case errors.Is(err, body.ErrNeverFits):
		i.refuse(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the request is larger than all the memory for requests (%d bytes)", budget))
	case errors.Is(err, body.ErrNoMemory):
		i.refuse(http.StatusServiceUnavailable, "memory", fmt.Sprintf("open requests already fill limits.total_request_bytes (%d bytes); ask again", budget))
	case errors.Is(err, os.ErrDeadlineExceeded):
		i.refuse(http.StatusRequestTimeout, "slow_client", "the request body came too slowly (limits.client_timeout)")
		return
	default:
		i.refuse(http.StatusBadRequest, "bad_request", "the request body ended early or is badly framed")
		return
	}
	// Many clients write their whole request before they read, and would see only a broken pipe.
	const patience = 5 * time.Second
	if i.client.FlushError() == nil && control.SetReadDeadline(time.Now().Add(patience)) == nil {
		_, _ = io.Copy(io.Discard, i.in.Body) // it ends with the body, the client or the deadline
	}
}
