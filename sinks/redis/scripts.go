package redis

import (
	"context"
	_ "embed"

	"github.com/redis/go-redis/v9"
)

var (
	//go:embed lua/expiry.lua
	expiryLua string
	//go:embed lua/expiries.lua
	expiriesLua string
	//go:embed lua/swap.lua
	swapLua string
	//go:embed lua/bookkeeping.lua
	bookkeepingLua string
	//go:embed lua/begin.lua
	beginLua string
	//go:embed lua/note.lua
	noteLua string
	//go:embed lua/drop.lua
	dropLua string
	//go:embed lua/vouch.lua
	vouchLua string
	//go:embed lua/mark.lua
	markLua string
	//go:embed lua/unmark.lua
	unmarkLua string
	//go:embed lua/denied.lua
	deniedLua string
)

var (
	expiriesScript = newScript(expiryLua + expiriesLua)
	swapScript     = newScript(expiryLua + swapLua)
	beginScript    = newScript(bookkeepingLua + beginLua)
	noteScript     = newScript(bookkeepingLua + noteLua)
	dropScript     = newScript(bookkeepingLua + dropLua)
	vouchScript    = newScript(bookkeepingLua + vouchLua)
	markScript     = newScript(bookkeepingLua + markLua)
	unmarkScript   = newScript(bookkeepingLua + unmarkLua)
	deniedScript   = newScript(deniedLua)
)

type script struct{ source, hash string }

func newScript(source string) *script {
	return &script{source: source, hash: redis.NewScript(source).Hash()}
}

// A scriptCall is an EVALSHA that send can turn into an EVAL for a server that lacks the script.
type scriptCall struct {
	*redis.Cmd
	script *script
}

// call takes the keys, and then the other arguments.
func (s *script) call(ctx context.Context, keys int, args ...any) scriptCall {
	return scriptCall{Cmd: redis.NewCmd(ctx, append([]any{"evalsha", s.hash, keys}, args...)...), script: s}
}

func (c scriptCall) withSource() scriptCall {
	c.Args()[0], c.Args()[1] = "eval", c.script.source
	return c
}
