package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"preheat/internal/cli"
	"preheat/internal/config"
)

// inProcess runs hotstat in the current folder, checks the exit code, and returns both outputs as one.
func inProcess(t *testing.T, code int, args ...string) string {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	ownArgs, stdout, stderr := os.Args, os.Stdout, os.Stderr
	os.Args, os.Stdout, os.Stderr = append([]string{"hotstat", "--quiet"}, args...), output, output
	app := cli.New("hotstat", "")
	got := app.Run(initCommand(app), reportCommand(app), topCommand(app))
	os.Args, os.Stdout, os.Stderr = ownArgs, stdout, stderr
	text := contentOf(t, output.Name())
	if got != code {
		t.Fatalf("hotstat %q exited with %d, want %d:\n%s", args, got, code, text)
	}
	return text
}

// inFolderWith moves to a new folder that holds files, given as name and content in turn.
func inFolderWith(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file[0]), 0o755), os.WriteFile(file[0], []byte(file[1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%.4000s", phrase, text)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

const searchesCSV = "ts,tenant,query\n2026-03-01,7,hat\n2026-03-01,8,red shoes\n2026-03-02,7,red shoes\n"

func TestInitWritesAConfigThatEverySectionAccepts(t *testing.T) {
	t.Setenv("MYSQL_DSN", "shop:secret@tcp(127.0.0.1:3306)/shop")
	t.Setenv("REDIS_URL", "redis://127.0.0.1:6379")
	inFolderWith(t, "searches.csv", searchesCSV, "ids.txt", "1\n2\n1\n", "more ids.txt", "3\n")
	for want, args := range map[string][]string{
		"term: param:q":                     nil,
		"term: a.b":                         {"--format", "json", "--term", "a.b"},
		"time: ts":                          {"searches.csv"},
		"- ids.txt\n    - more ids.txt\n":   {"ids.txt", "more ids.txt"},
		"LIMIT 10\n  # Or":                  {"ids.txt"},
		"encoding: gbk":                     {"searches.csv", "--encoding", "GBK", "--delimiter", ","},
		"WHERE tenant = :tenant AND q = :q": {"searches.csv", "--term", "tenant=tenant", "--term", "q=query"},
		`key: "search:{{id}}"`:              {"ids.txt", "--pattern", `(?P<id>\d)`},
	} {
		inProcess(t, 0, append([]string{"init", "--force"}, args...)...)
		text := contentOf(t, config.DefaultPath)
		mentions(t, text, want, "${MYSQL_DSN}", "${REDIS_URL}")
		file, err := config.Load(config.DefaultPath)
		if err == nil {
			err = errors.Join(errorOf(file.Name()), errorOf(file.Logs()), errorOf(file.Select()), errorOf(file.MySQL()), errorOf(file.Snapshot()),
				errorOf(file.Cache()), errorOf(file.Redis()), errorOf(file.Lock()), errorOf(file.Schedule()))
		}
		if lines := strings.Count(text, "\n"); err != nil || lines > 50 {
			t.Errorf("init %q wrote %d lines, which give: %v", args, lines, err)
		}
	}
}

func TestInitKeepsAnExistingConfig(t *testing.T) {
	inFolderWith(t, config.DefaultPath, "name: mine\n", "empty.log", "", "searches.csv", searchesCSV)
	mentions(t, inProcess(t, 2, "init"), "already exists", "--force")
	mentions(t, inProcess(t, 1, "init", "--force", "empty.log"), "nothing to count")
	mentions(t, inProcess(t, 1, "init", "--force", "absent.log"), "no log at absent.log")
	mentions(t, inProcess(t, 2, "init", "--force", "-"), "save the log first")
	mentions(t, inProcess(t, 2, "init", "--force", "searches.csv", "--term", "qeury"), `no column "qeury"`)
	if text := contentOf(t, config.DefaultPath); text != "name: mine\n" {
		t.Fatalf("the config is now %q", text)
	}
}

func TestInitShowsTheTermsThatItsConfigGives(t *testing.T) {
	const log = "old logs/[a] #1: ${HOME} 'x' é.csv"
	inFolderWith(t, log, searchesCSV)
	mentions(t, inProcess(t, 0, "init", log, "-c", "jobs/my job.yaml"),
		"term: query", "      2  red shoes\n      1  hat\n", "--term tenant\n", "warmer check -c 'jobs/my job.yaml'")
	mentions(t, contentOf(t, "jobs/my job.yaml"), "../old logs/")
	t.Chdir("jobs")
	mentions(t, inProcess(t, 0, "top", "-c", "my job.yaml"), "2\tred shoes\n")

	var result struct {
		Format string
		Fields []string
		Terms  []struct{ Term string }
	}
	err := json.Unmarshal([]byte(inProcess(t, 0, "init", "../"+log, "--json", "--term", "tenant")), &result)
	if err != nil || result.Format != "csv" || !slices.Equal(result.Fields, []string{"tenant"}) || result.Terms[0].Term != "7" {
		t.Fatalf("got %+v and %v", result, err)
	}
}

func TestInitKeepsALogsTextOffTheTerminal(t *testing.T) {
	inFolderWith(t, "log.jsonl", `{"q":"a\u001b[2J","\u001b'x":"1\u202e"}`+"\n"+`{"q":"b","\u001b'x":"2"}`+"\n")
	text := inProcess(t, 0, "init", "log.jsonl")
	mentions(t, text, `a\x1b[2J`, `--term $'\x1b\'x'`)
	if strings.ContainsAny(text, "\x1b\u202e") {
		t.Errorf("a control character was printed: %q", text)
	}
}

func TestAnyTextSurvivesTheConfig(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"${A}", "$", " ", ": ", " #", "'", `"`, `\`, "\n", "null", "~", "1e3", "- ", "{", "*", "\u0085", strings.Repeat("long ", 40)})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.OneOf(awkward, rapid.StringN(1, 3, -1)), 1, 5).Draw(t, "pieces"), "")
		draft := starter{Logs: withExampleLog(config.DefaultLogs())}
		draft.Time, draft.Term = text, config.TermFields{{Part: "null", Field: text}, {Part: "q", Field: "q"}}
		_, written, err := draft.render(config.DefaultPath)
		if err != nil || written.Time != text || !slices.Equal(written.Term, draft.Term) {
			t.Fatalf("%q came back as %q and %q: %v", text, written.Time, written.Term, err)
		}
	})
}
