package steps_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialects"
	"loopproxy/internal/marker"
	"loopproxy/internal/steps"
)

var (
	list = shell("ls", "a.txt")
	f    = fmt.Sprintf
)

func read(i int) step { return tool("read", object{"path": word(i)}, "package "+word(i)) }

func edit(i int) step {
	return tool("edit", object{"path": "main.go", "new": word(i)}, "The file has been updated.")
}

func screenshot(data string) []any {
	return []any{object{"type": "text", "text": "ok"}, object{"type": "image", "source": object{"data": data}}}
}

// changing is one command, with a result that is worded from the step's number.
func changing(n int, command, result string) []step {
	return times(n, func(i int) step { return shell(command, f(result, i+1)) })
}

func TestOneStepIsNudgedLessAndLessOftenAndThenStopped(t *testing.T) {
	inEachDialect(t, func(t *testing.T, d *dialect.Dialect) {
		if nudges, stop := course(d, cycle(60, list)); !slices.Equal(nudges, []int{5, 10, 20, 40}) || stop != stopAfter {
			t.Errorf("nudged at %v, stopped at %d", nudges, stop)
		}
		if verdict := steps.New(0).Review(request(d, cycle(700, list)), 0); verdict.Stop || verdict.Rounds != 700 {
			t.Errorf("with no stop set: %+v", verdict)
		}
	})
}

func TestStuckTurns(t *testing.T) {
	for name, c := range map[string]struct {
		history []step
		// The first nudge comes by this step. The stop comes within a few steps of that one, or never for 0.
		nudge, stop int
	}{
		"a cycle of two":    {cycle(110, list, read(0)), 8, 100},
		"a cycle of twenty": {times(1000, func(i int) step { return read(i % 20) }), 43, 1000},
		"parallel calls":    {cycle(60, together(list, read(0)), together(read(0), list)), 5, 50},
		"after honest work": {append(times(30, read), cycle(60, list)...), 35, 80},
		"with a rare new step": {times(100, func(i int) step {
			return []step{list, read(0), list, read(0), list, read(0), edit(i)}[i%7]
		}), 14, 0},
		"counting aloud": {times(60, func(i int) step { return shell(f("echo %d", i), f("%d\n", i)) }), 5, 50},
		"labels": {times(60, func(i int) step {
			return tool("bash", object{"command": "ls", "description": "check " + word(i)}, "a.txt")
		}), 5, 50},
		"comments": {times(60, func(i int) step { return shell(f("# try %s\nls # %[1]s", word(i)), "a.txt") }), 5, 50},
		"a counter in the call": {times(600, func(i int) step {
			return shell(f("curl -o page%d.html example.test", i), f("saved page%d.html", i))
		}), 17, 500},
		"a counter in a long cycle": {times(600, func(i int) step { return shell(f("touch %s%d", word(i%5), i), "") }), 21, 505},
		"a counter in a failing call": {times(60, func(i int) step {
			return shell(f("cat v%d", i), f("cat: v%d: No such file or directory", i))
		}), 9, 50},
		"variants of a failing call": {times(600, func(i int) step {
			return tool("edit", object{"old": word(i)}, "Error: the text was not found in main.go")
		}), 9, 500},
		"words that are no wait": {cycle(60, shell("jest --watch=false sleep.js poll", "running 3 tests")), 5, 50},
		"a duration":             {changing(60, "pytest", "1 failed in 0.%ds"), 5, 50},
		"a time of day":          {changing(59, "make", "[2027-01-06T10:00:%02dZ] nothing to do"), 5, 50},
		"a count of tries":       {changing(60, "deploy", "refused (attempt %d/99)"), 5, 50},
		"an id of the run":       {changing(60, "ls", "Chunk ID: a%05xf\nWall time: 0.%[1]d seconds\nOutput:\na.txt"), 5, 50},
		"a request id":           {changing(60, "get", `{"status":500,"request_id":"1c%06x-aaaa-4bcd-%04[1]d"}`), 5, 50},
		"an address":             {changing(60, "run", "<Job object at 0x7f3a%08x>"), 5, 50},
		"an unknown counter":     {changing(600, "deploy", "Error: lease %d was refused"), 9, 500},
		"the same picture":       {cycle(60, tool("click", object{"x": 1}, screenshot("AAAA"))), 5, 50},
		"an endless wait":        {cycle(600, shell("sleep 5; cat state", "no")), 51, 500},
		"actions as text": {times(600, func(i int) step {
			return step{text: "I will try " + word(i) + ".\n```bash\nls\n```", user: "a.txt"}
		}), 5, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inEachDialect(t, func(t *testing.T, d *dialect.Dialect) {
				const slack = 15
				nudges, stop := course(d, c.history)
				if len(nudges) == 0 || nudges[0] > c.nudge || stop > c.stop || stop < c.stop-slack {
					t.Errorf("nudged at %v and stopped at %d, want by %d and at %d", nudges, stop, c.nudge, c.stop)
				}
			})
		})
	}
}

func TestHealthyTurnsAreLeftAlone(t *testing.T) {
	build, test := shell("go build", ""), shell("go test", "ok")
	for name, history := range map[string][]step{
		"file by file":             times(200, read),
		"edits with one result":    times(200, edit),
		"reading everything again": times(80, func(i int) step { return read(i % 40) }),
		"the same checks after each edit": times(600, func(i int) step {
			return []step{edit(i), shell("gofmt -l .", ""), build, shell("go vet", ""), test, list}[i%6]
		}),
		"one failure through many edits": times(200, func(i int) step {
			return []step{edit(i), shell("go test", "error: want 3, got 4")}[i%2]
		}),
		"an old call beside a new one": times(200, func(i int) step { return together(list, read(i)) }),
		"pages of words":               times(600, func(i int) step { return shell(f("get --page %d", i), word(i)) }),
		"pages of numbers":             times(600, func(i int) step { return shell(f("get --page %d", i), f("%d,%d", 7919*i, 1000+i*i)) }),
		"the next page":                times(600, func(i int) step { return shell("next", word(i)) }),
		"a percentage":                 changing(100, "cat progress", "%d%% done"),
		"so many of so many":           changing(600, "cat progress", "epoch %d/600"),
		"a growing count":              changing(45, "wc -l out", "%d out"),
		"a wait":                       cycle(45, shell("sleep 30; ci status", "no")),
		"a wait of its own":            cycle(45, tool("wait", object{}, "ok"), shell("ci status", "no")),
		"polling":                      cycle(45, shell("job status", `{"state":"running"}`)),
		"polling in Chinese":           cycle(45, shell("job status", "任务运行中")),
		"a changing picture":           times(200, func(i int) step { return tool("scroll", object{}, screenshot(word(i))) }),
		"ticking off a dozen tasks": times(12, func(i int) step {
			return tool("TaskUpdate", object{"id": i, "status": "completed"}, f("Updated task #%d", i))
		}),
		"descriptions that are the work": times(200, func(i int) step { return tool("add_task", object{"list": "a", "description": word(i)}, "ok") }),
		"one step in each of many turns": cycle(200, list, step{text: "Still there.", user: "And now?"}),
		"a user who steers":              times(200, func(i int) step { return list.then("Look for " + word(i)) }),
		"a chat":                         cycle(200, step{text: "Yes.", user: "Really?"}),
		"one answer to many questions":   times(200, func(i int) step { return step{text: `{"spam":false}`, user: word(i)} }),
	} {
		t.Run(name, func(t *testing.T) {
			inEachDialect(t, func(t *testing.T, d *dialect.Dialect) {
				if nudges, stop := course(d, history); nudges != nil || stop != 0 {
					t.Errorf("nudged at %v, stopped at %d", nudges, stop)
				}
			})
		})
	}
}

func TestLongHealthyTurnsFinish(t *testing.T) {
	for name, history := range map[string][]step{
		"a long wait":          cycle(499, shell("sleep 30; ci status", "no")),
		"a wait of its own":    cycle(900, tool("wait", object{}, "ok"), shell("ci status", "no")),
		"a count that grows":   changing(2000, "wc -l out", "%d out"),
		"a queue of ids":       changing(2000, "pop", "fe%06x"),
		"a numbered batch":     times(400, func(i int) step { return shell(f("close %d", i), f("closed #%d", i)) }),
		"a state that changes": times(2000, func(i int) step { return shell("status", word(i/40)) }),
	} {
		if _, stop := course(chat.Dialect, history); stop != 0 {
			t.Errorf("%s: stopped at %d", name, stop)
		}
	}
}

func TestRemindersDoNotHideAStuckTurn(t *testing.T) {
	for name, c := range map[string]struct {
		reminder func(i int) string
		stop     int
	}{
		"tagged":                   {func(i int) string { return "<system-reminder>" + word(i) + "</system-reminder>\n" }, 50},
		"DSH's":                    {func(i int) string { return map[int]string{2: "You are repeating the exact same tool call."}[i] }, 50},
		"unknown, with every step": {func(i int) string { return f("<env>step %d</env>", i) }, 51},
		"unknown, now and then":    {func(i int) string { return map[int]string{0: "Keep your list up to date."}[i%7] }, 51},
	} {
		inEachDialect(t, func(t *testing.T, d *dialect.Dialect) {
			if _, stop := course(d, times(70, func(i int) step { return list.then(c.reminder(i)) })); stop != c.stop {
				t.Errorf("%s: stopped at %d, want %d", name, stop, c.stop)
			}
		})
	}
}

func TestTheUsersNextMessageGoesThroughAndBeginsAfresh(t *testing.T) {
	notice := marker.Seal(steps.Verdict{Rounds: stopAfter}.StopText(marker.English))
	for name, end := range map[string][]step{
		"after a notice": {list, {text: notice, user: "continue"}},
		"after an error": {list.then("continue")},
		"queued":         {list.then("<system-reminder>\nThe user sent the following message:\ncontinue\n</system-reminder>")},
		"amid reminders": {list.then("<system-reminder>a</system-reminder>continue<system-reminder>b</system-reminder>")},
	} {
		inEachDialect(t, func(t *testing.T, d *dialect.Dialect) {
			finder := steps.New(1 << 20)
			var history []step
			for again := range 4 {
				history = append(history, cycle(stopAfter-1, list)...)
				before := finder.Review(request(d, history), stopAfter)
				at := finder.Review(request(d, append(history, list)), stopAfter)
				history = append(history, end...)
				if after := finder.Review(request(d, history), stopAfter); before.Stop || !at.Stop || after != (steps.Verdict{}) {
					t.Errorf("%s, time %d: %+v, then %+v, then %+v", name, again, before, at, after)
				}
			}
		})
	}
}

func TestWording(t *testing.T) {
	inEachDialect(t, func(t *testing.T, d *dialect.Dialect) {
		history := cycle(60, list, tool("write", object{"text": strings.Repeat("好\n", 5000)}, "ok"))
		nudges, _ := course(d, history)
		r := request(d, history[:nudges[0]])
		verdict := steps.New(0).Review(r, stopAfter)
		for _, item := range r.Items {
			clear(item.Raw)
		}
		for _, language := range []marker.Language{marker.English, marker.Chinese} {
			nudge, stop := verdict.NudgeText(language), verdict.StopText(language)
			if !strings.Contains(nudge, "\n- bash {\"command\":\"ls\"}\n") || !strings.Contains(nudge, "\n- write {\"text\":\"好") || len(nudge) > 700 {
				t.Errorf("the nudge does not name the calls in brief: %s", nudge)
			}
			if !strings.Contains(stop, "(step-loop)") || strings.Contains(stop, "\n") || marker.IsChinese(stop) != (language == marker.Chinese) {
				t.Errorf("the stop reads: %s", stop)
			}
		}
	})
}

func TestReplayAgreesWithEachRequestInAnyDialectWithOrWithoutTheCache(t *testing.T) {
	choices := []step{list, read(0), shell("sleep 1", ""), shell("cat a", "error: no"), together(list, read(1)), list.then("continue"),
		{text: "Done.", user: "More."}, {text: "```\nls\n```", user: "a.txt"}}
	cached := steps.New(1 << 20)
	rapid.Check(t, func(t *rapid.T) {
		var history []step
		for _, choice := range rapid.SliceOfN(rapid.IntRange(0, len(choices)-1), 1, 8).Draw(t, "runs") {
			history = append(history, cycle(rapid.IntRange(1, 7).Draw(t, "length"), choices[choice])...)
		}
		taken := 0
		for _, want := range steps.New(0).Replay(request(chat.Dialect, history), 6) {
			taken++
			got := cached.Review(request(dialects.All[taken%len(dialects.All)], history[:taken]), 6)
			if got.Nudge != want.Nudge || got.Stop != want.Stop || max(got.Rounds, 1) != max(want.Rounds, 1) {
				t.Fatalf("after %d steps: %+v, but in the replay %+v", taken, got, want)
			}
		}
	})
}

func FuzzReview(f *testing.F) {
	f.Add(`{"command":"# a\nsleep 1 # b"}`, `"pid: 12-a, 0x7f3a00001234 at 10:00:01 in 2 s"`)
	f.Add(`{"cmd":`, `[{"text":"1"},5,{"image":null}]`)
	f.Fuzz(func(t *testing.T, arguments, result string) {
		items := fmt.Sprintf(`{"role":"assistant","tool_calls":[{"function":{"arguments":%s}}]},{"role":"tool","content":%s}`, encode(arguments), result)
		r, err := parser.Parse(chat.Dialect, []byte(`{"messages":[`+strings.Repeat(items+",", 4)+items+`]}`))
		if err != nil || len(r.Items) != 10 || len(r.Items[1].Results) != 1 {
			return
		}
		if verdict := steps.New(0).Review(r, stopAfter); verdict.Rounds != 5 {
			t.Errorf("five equal steps gave %+v", verdict)
		}
	})
}
