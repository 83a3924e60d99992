package mock_test

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

func TestSequenceRepeatsItsLastReplyUnderNewIDs(t *testing.T) {
	u := serve(t, mock.Script(mock.Say("one")), mock.Script(mock.Say("two")))
	ids := map[string]bool{}
	for i, want := range []string{"one", "two", "two"} {
		body := must(u.post(t, chatPath, whole))
		equal(t, "content", gjson.Get(body, "choices.0.message.content").String(), want)
		ids[gjson.Get(body, "id").String()] = true

		request := u.Requests()[i]
		outcome := must(request.Wait(t.Context()))
		equal(t, "number", request.N, i+1)
		equal(t, "request", string(request.Body), whole)
		equal(t, "written", string(outcome.Written), body)
		equal(t, "closed early", outcome.ClosedEarly, false)
	}
	equal(t, "distinct ids", len(ids), 3)
}

func TestEndlessStepsRunUntilThePeerLeaves(t *testing.T) {
	for _, step := range []mock.Step{
		mock.ThinkForever("好的，执行。"), mock.SayForever("ok "), mock.CallForever("f", `{"a":"`, "x"), mock.RawForever("x"),
	} {
		u := serve(t, mock.Script(step))
		body := u.open(t, messagesPath)
		got := must(io.ReadAll(io.LimitReader(body, 3000)))
		body.Close()

		outcome := must(must(u.Await(t.Context(), 1)).Wait(t.Context()))
		equal(t, "closed early", outcome.ClosedEarly, true)
		equal(t, "first bytes", string(got), string(outcome.Written[:3000]))
	}
}

func TestEndlessStepsStopAtTheTokenLimitWhenNotStreamed(t *testing.T) {
	u := serve(t, mock.Script(mock.KeepAlive(), mock.ThinkForever("abc"), mock.Say("never")))
	body := must(u.post(t, messagesPath, `{"max_tokens":3,`+question+`}`))
	equal(t, "first byte", body[0], '\n')
	equal(t, "answer", gjson.Get(body, "[content.#,content.0.thinking,stop_reason]").Raw, `[1,"abcabcabcabc","max_tokens"]`)
}

func TestWaitHoldsBackTheOpeningEvents(t *testing.T) {
	release := make(chan struct{})
	u := serve(t, mock.Script(mock.KeepAlive(), mock.Wait(release), mock.Say("ok")))
	body := u.open(t, chatPath)
	defer body.Close()
	reader := bufio.NewReader(body)
	equal(t, "first line", must(reader.ReadString('\n')), ": keep-alive\n")
	close(release)
	equal(t, "events", len(events(string(must(io.ReadAll(reader))))), 4)
}

func TestFaultsStrikeAtTheirPosition(t *testing.T) {
	for _, path := range paths {
		healthy := must(serve(t, everything).post(t, path, streamed))
		firstThree := strings.Join(strings.SplitAfter(healthy, "\n\n")[:3], "")
		for name, c := range map[string]struct {
			fault mock.Fault
			want  string
			err   error
		}{
			"reset in an event":     {mock.AfterByte(700, mock.Reset()), healthy[:700], io.ErrUnexpectedEOF},
			"reset before any":      {mock.AfterEvent(0, mock.Reset()), "", io.ErrUnexpectedEOF},
			"hangup after an event": {mock.AfterEvent(3, mock.Hangup()), firstThree, nil},
			"garbage, then more":    {mock.AfterByte(700, mock.Raw("\xff")), healthy[:700] + "\xff" + healthy[700:], nil},
			"error frame":           {mock.AfterEvent(3, mock.ErrorFrame("no")), firstThree + "data: {\"error\":{\"message\":\"no\"}}\n\n", nil},
		} {
			reply := everything
			reply.Fault = c.fault
			got, err := serve(t, reply).post(t, path, streamed)
			equal(t, name, got, c.want)
			equal(t, name+": expected error", errors.Is(err, c.err), true)
		}
	}
}

func TestResetBeforeHeaders(t *testing.T) {
	_, err := serve(t, mock.Reply{BeforeHeaders: mock.Reset()}).post(t, chatPath, streamed)
	equal(t, "closed with no status", errors.Is(err, io.EOF), true)
}

func TestLiteralReplyKeepsStatusHeadersAndBodyUnderGzip(t *testing.T) {
	reply := mock.Failure(http.StatusTooManyRequests, "slow down")
	reply.Header, reply.Gzip = http.Header{"Retry-After": {"3"}}, true
	response, err := http.DefaultClient.Do(serve(t, reply).request(t, "/files", "not JSON"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	equal(t, "status", response.StatusCode, http.StatusTooManyRequests)
	equal(t, "header", response.Header.Get("Retry-After"), "3")
	equal(t, "was compressed", response.Uncompressed, true)
	equal(t, "body", string(must(io.ReadAll(response.Body))), reply.Body)
}

func TestProseIsReproducibleAndDoesNotRepeat(t *testing.T) {
	for _, language := range []mock.Language{mock.English, mock.Chinese} {
		prose := mock.Prose(language, 1, 50_000)
		equal(t, "length", utf8.RuneCountInString(prose), 50_000)
		equal(t, "same seed, same text", prose == mock.Prose(language, 1, 50_000), true)
		equal(t, "other seed, same text", prose == mock.Prose(language, 2, 50_000), false)
		seen := map[string]bool{}
		for i := range len(prose) - 48 {
			equal(t, "repeated passage", seen[prose[i:i+48]], false)
			seen[prose[i:i+48]] = true
		}
	}
}
