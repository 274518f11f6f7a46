//go:build heavy

package report

import (
	"context"
	"encoding/json"
	"flag"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"preheat/internal/testserver"
)

var picture = flag.String("picture", "", "save the README's picture of the page at this absolute `path`")

// chromium opens a local page with no network, and returns what the browser printed.
func chromium(t *testing.T, page string, args ...string) string {
	t.Helper()
	dir := testserver.ShortTempDir(t)
	path := filepath.Join(dir, "page.html")
	must(t, os.WriteFile(path, []byte(page), 0o600))
	args = append(args, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--user-data-dir="+filepath.Join(dir, "profile"))
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var complaints strings.Builder
	browser := exec.CommandContext(ctx, testserver.Program(t, "chromium", "chromium", "chromium-browser", "google-chrome"), append(args, "file://"+path)...)
	browser.Stderr = &complaints
	output, err := browser.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &complaints)
	}
	return string(output)
}

// inspector frames the page at each width and in each colour scheme, and writes down what the browser made of it.
const inspector = `<!doctype html><meta charset="utf-8">
<iframe width="340" style="color-scheme: light" srcdoc="PAGE"></iframe>
<iframe width="780" style="color-scheme: light" srcdoc="PAGE"></iframe>
<iframe width="1200" style="color-scheme: dark" srcdoc="PAGE"></iframe>
<pre id="seen"></pre>
<script>
const brightness = colour => colour.match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
const touch = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
onload = () => seen.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)], box = node => node.getBoundingClientRect();
  all("details").forEach(part => part.open = true);
  const style = getComputedStyle(page.body), labels = all("text");
  return {
    Width: +frame.width, Dark: frame.style.colorScheme == "dark", Background: brightness(style.backgroundColor), Ink: brightness(style.color),
    Overflowing: all("body *").filter(node => box(node).right > +frame.width || box(node).left < 0).map(node => node.outerHTML.slice(0, 80)),
    Colliding: labels.filter(a => labels.some(b => a != b && touch(box(a), box(b)))).map(label => label.textContent),
    Charts: all("figure").filter(figure => [...figure.querySelectorAll("polyline, rect")].some(mark => box(mark).width > 0 && box(mark).height > 0)).length,
    Foreign: all("script, img, link, iframe, bdi *, main h1").length + frame.contentWindow.performance.getEntriesByType("resource").length,
    Terms: all("bdi").map(cell => cell.textContent),
  };
}));
</script>`

func TestPageInChromium(t *testing.T) {
	page := render(t, WriteHTML, shopReport(t, 200_000, hostileTerms...))
	framed := strings.ReplaceAll(inspector, "PAGE", html.EscapeString(page))
	found := regexp.MustCompile(`<pre id="seen">(.+)</pre>`).FindStringSubmatch(chromium(t, framed, "--dump-dom"))
	if found == nil {
		t.Fatal("the inspector wrote nothing")
	}
	var frames []struct {
		Width, Charts, Foreign        int
		Dark                          bool
		Background, Ink               float64
		Overflowing, Colliding, Terms []string
	}
	must(t, json.Unmarshal([]byte(html.UnescapeString(found[1])), &frames))
	if len(frames) != 3 {
		t.Fatalf("%d frames were inspected", len(frames))
	}
	for _, seen := range frames {
		const charts = 2 + 4*2 + 3 // sizes; each policy's restart; ranks, days and expiries
		if len(seen.Overflowing)+len(seen.Colliding)+seen.Foreign > 0 || seen.Charts != charts {
			t.Errorf("at %dpx: overflowing %q, colliding %q, %d foreign elements, %d charts", seen.Width, seen.Overflowing, seen.Colliding, seen.Foreign, seen.Charts)
		}
		if contrast := seen.Background - seen.Ink; seen.Dark && contrast > -0.7 || !seen.Dark && contrast < 0.7 {
			t.Errorf("dark is %v, the background has the brightness %.2f and the text %.2f", seen.Dark, seen.Background, seen.Ink)
		}
		for _, term := range hostileTerms[:3] {
			if !slices.Contains(seen.Terms, term) {
				t.Errorf("at %dpx the term %q is not shown as it is", seen.Width, term)
			}
		}
	}
	if *picture != "" {
		chromium(t, render(t, WriteHTML, shopReport(t, 3_000_000)), "--window-size=1024,1085", "--screenshot="+*picture)
	}
}
