//go:build heavy

package encode

import (
	"bytes"
	"os/exec"
	"testing"

	"preheat/internal/testserver"
)

func TestTheLanguagesThemselvesReadEveryKind(t *testing.T) {
	for _, c := range []struct {
		encoding Encoding
		reader   *exec.Cmd
	}{
		{PHP, exec.Command(testserver.Program(t, "php", "php"), "-r", `exit(unserialize(stream_get_contents(STDIN)) === [[
			'id' => -7, 'big' => '18446744073709551615', 'price' => '0012.50', 'score' => 1.5e-7, 'say "hi"' => "é<\"\\\n\0",
			'doc' => '{"a": [1, 2.50]}', 'blob' => "\xff\0", 'day' => '2024-02-29', 'gone' => null]] ? 0 : 1);`)},
		{Pickle, exec.Command(testserver.Program(t, "django", "python3"), "-c", `import datetime, decimal, pickle, sys
assert repr(pickle.load(sys.stdin.buffer)) == repr([{
	'id': -7, 'big': 2**64 - 1, 'price': decimal.Decimal('12.50'), 'score': 1.5e-7, 'say "hi"': '\xe9<"\\\n\0',
	'doc': '{"a": [1, 2.50]}', 'blob': b'\xff\0', 'day': datetime.date(2024, 2, 29), 'gone': None}])`)},
	} {
		c.reader.Stdin = bytes.NewReader(golden(t, Rows, c.encoding))
		if output, err := c.reader.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", c.encoding, err, output)
		}
	}
}
