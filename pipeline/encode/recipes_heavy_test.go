//go:build heavy

package encode_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-redis/cache/v9"
	"github.com/google/go-cmp/cmp"

	"preheat/internal/config"
	"preheat/internal/testserver"
	"preheat/pipeline"
	"preheat/pipeline/encode"
	"preheat/sources/mysql"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// block returns the first code block of a language under a heading of the recipes' page, or "".
func block(t *testing.T, heading, language string) string {
	t.Helper()
	_, section, _ := strings.Cut(string(must(os.ReadFile("../../docs/frameworks.md"))(t)), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	_, code, _ := strings.Cut(section, "```"+language+"\n")
	code, _, _ = strings.Cut(code, "```")
	return code
}

// warm follows a recipe, from MySQL into a Redis of its own.
func warm(t *testing.T, heading string, terms ...pipeline.Term) *testserver.Redis {
	t.Helper()
	dir, server := t.TempDir(), testserver.StartRedis(t)
	if err := os.WriteFile(filepath.Join(dir, "encode.php"), []byte(block(t, heading, "php")), 0o600); err != nil {
		t.Fatal(err)
	}
	file := must(config.Parse(filepath.Join(dir, "preheat.yaml"), []byte(block(t, heading, "yaml"))))(t)
	database := must(mysql.New(must(file.MySQL())(t), pipeline.Silent()))(t)
	defer database.Close()
	var counts []pipeline.Count
	for _, term := range terms {
		counts = append(counts, pipeline.Count{Term: term})
	}
	reading := must(database.Read(t.Context(), pipeline.SinglePart(), pipeline.StreamOf(counts...), pipeline.FullPace))(t)
	entries := encode.New(must(file.Cache())(t).Format()).Encode(t.Context(), pipeline.SinglePart(), reading.Columns, reading.Results)
	for _, entry := range must(pipeline.Collect(entries))(t) {
		must(server.Client.Set(t.Context(), entry.Key, entry.Value, time.Hour).Result())(t)
	}
	return server
}

func expectOutput(t *testing.T, want, program string, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if diff := cmp.Diff(want, string(output)); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

const laravelReader = `
require 'Illuminate/Cache/autoload.php';
require 'Illuminate/Redis/autoload.php';
require 'Predis/autoload.php';
[$host, $port] = explode(':', $argv[1]);
$redis = new Illuminate\Redis\RedisManager(null, 'predis', ['options' => ['prefix' => 'shop_database_'], 'default' => compact('host', 'port')]);
$cache = new Illuminate\Cache\Repository(new Illuminate\Cache\RedisStore($redis, 'shop_cache'));
foreach (['desk', 'nothing'] as $term) {
    echo serialize($cache->remember("search:$term", 60, fn () => 'a miss')), "\n";
}`

const djangoReader = `
import sys
from django.core.cache.backends.redis import RedisCache
cache = RedisCache("redis://" + sys.argv[1], {})
for term in "desk", "nothing":
    print(ascii(cache.get("search:" + term, "a miss")))`

func TestRecipes(t *testing.T) {
	database := testserver.StartMySQL(t).NewDatabase(t,
		"CREATE TABLE products (id BIGINT PRIMARY KEY, term VARCHAR(20), title VARCHAR(99), price DECIMAL(8,2), KEY (term))",
		`INSERT INTO products VALUES (7, 'desk', 'Café "Oak"', 149.50), (5000000000, 'desk', NULL, 3), (9, 'lamp', 'Lamp', 1)`)
	t.Setenv("MYSQL_DSN", database.DSN)

	for heading, opening := range map[string]string{"Laravel": "a:3:", "Laravel with objects": `O:8:"stdClass":3:`} {
		t.Run(heading, func(t *testing.T) {
			want := `a:2:{i:0;` + opening + `{s:2:"id";i:7;s:5:"title";s:11:"Café "Oak"";s:5:"price";s:6:"149.50";}` +
				`i:1;` + opening + `{s:2:"id";i:5000000000;s:5:"title";N;s:5:"price";s:4:"3.00";}}` + "\na:0:{}\n"
			expectOutput(t, want, testserver.Program(t, "php", "php"), "-r", laravelReader, warm(t, heading, "desk", "nothing").Addr)
		})
	}
	t.Run("Django", func(t *testing.T) {
		want := `[{'id': 7, 'title': 'Caf\xe9 "Oak"', 'price': Decimal('149.50')}, {'id': 5000000000, 'title': None, 'price': Decimal('3.00')}]` + "\n[]\n"
		expectOutput(t, want, testserver.Program(t, "django", "python3"), "-c", djangoReader, warm(t, "Django", "desk", "nothing").Addr)
	})
	t.Run("go-redis/cache", func(t *testing.T) {
		type product struct {
			ID           int64
			Title, Price string
		}
		reader := cache.New(&cache.Options{Redis: warm(t, "go-redis/cache", "desk", "lamp", "nothing").Client})
		for term, want := range map[string][]product{
			"desk": {{7, `Café "Oak"`, "149.50"}, {5000000000, "", "3.00"}}, "lamp": {{9, "Lamp", "1.00"}}, "nothing": {},
		} {
			var got []product
			if err := reader.Get(t.Context(), "search:"+term, &got); err != nil || !cmp.Equal(got, want) {
				t.Errorf("%s: got %v, %v", term, got, err)
			}
		}
	})
	t.Run("go-zero", func(t *testing.T) {
		type product struct {
			ID    int64 `json:"Id"`
			Title string
			Price float64
		}
		var got product
		client := warm(t, "go-zero", "7", "8").Client
		err := json.Unmarshal([]byte(client.Get(t.Context(), "cache:products:id:7").Val()), &got)
		if marker := client.Get(t.Context(), "cache:products:id:8").Val(); err != nil || got != (product{7, `Café "Oak"`, 149.5}) || marker != "*" {
			t.Errorf("got %v and %q, %v", got, marker, err)
		}
	})
	t.Run("Spring Cache", func(t *testing.T) {
		want := []any{
			`{"@class":"com.example.Product","id":7,"title":"Café \"Oak\"","price":149.50}`,
			"\xac\xed\x00\x05sr\x00+org.springframework.cache.support.NullValue\x00\x00\x00\x00\x00\x00\x00\x01\x02\x00\x00xp",
		}
		if diff := cmp.Diff(want, warm(t, "Spring Cache", "7", "8").Client.MGet(t.Context(), "products::7", "products::8").Val()); diff != "" {
			t.Error(diff)
		}
	})
}
