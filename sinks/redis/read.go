package redis

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"preheat/pipeline"
)

// look reads each key's expiry, and then its type and value. A key may change in between, which a swap finds out.
func (l *link) look(ctx context.Context, keys []string) ([]held, error) {
	expiries, err := l.expiries(ctx, keys)
	if err != nil {
		return nil, err
	}
	found := make([]held, len(keys))
	err = readSome(ctx, keys, found, func(i int) bool { return expiries[i] != noKey }, l.readAny)
	for i := range found {
		if found[i].exists() {
			found[i].expiry = expiries[i]
		}
	}
	return found, err
}

// readSome reads the wanted keys into their places in found.
func readSome(ctx context.Context, keys []string, found []held, wanted func(i int) bool, read func(context.Context, []string) ([]held, error)) error {
	var places []int
	var some []string
	for i, key := range keys {
		if wanted(i) {
			places, some = append(places, i), append(some, key)
		}
	}
	values, err := read(ctx, some)
	for i, h := range values {
		found[places[i]] = h
	}
	return err
}

// readAny reads keys of any type, without their expiries.
func (l *link) readAny(ctx context.Context, keys []string) ([]held, error) {
	found, err := l.readAs(ctx, l.options.ValueType, keys)
	if err != nil {
		return nil, err
	}
	if err := readSome(ctx, keys, found, func(i int) bool { return !found[i].exists() }, l.types); err != nil {
		return nil, err
	}
	for _, valueType := range []pipeline.ValueType{pipeline.StringValue, pipeline.HashValue} {
		unread := func(i int) bool { return found[i].valueType == valueType && found[i].value == nil }
		read := func(ctx context.Context, keys []string) ([]held, error) { return l.readAs(ctx, valueType, keys) }
		if err := readSome(ctx, keys, found, unread, read); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// readAs reads values of one type, and takes any other for absent. Replies take the server's memory, and on a full
// one push keys out, so it asks for as many keys at a time as make up a batch at the size that values have lately had.
func (l *link) readAs(ctx context.Context, valueType pipeline.ValueType, keys []string) ([]held, error) {
	const growth = 4
	read := l.readStrings
	if valueType == pipeline.HashValue {
		read = l.readHashes
	}
	found := make([]held, len(keys))
	for first := 0; first < len(keys); {
		most := l.readLength()
		end := min(first+most, len(keys))
		if err := read(ctx, keys[first:end], found[first:end]); err != nil {
			return nil, err
		}
		size := 1
		for _, h := range found[first:end] {
			size += len(h.value)
		}
		l.keysPerRead.Store(int64(min((end-first)*batchBytes/size, growth*most, batchKeys)))
		first = end
	}
	return found, nil
}

func (l *link) readLength() int { return max(int(l.keysPerRead.Load()), 1) }

func (l *link) readStrings(ctx context.Context, keys []string, found []held) error {
	var reads []redis.Cmder
	for group := range slices.Chunk(keys, l.keysPerCommand()) {
		reads = append(reads, redis.NewSliceCmd(ctx, appendKeys([]any{"mget"}, group)...))
	}
	if err := l.send(ctx, reads...); err != nil {
		return err
	}
	for i, read := range reads {
		for j, value := range read.(*redis.SliceCmd).Val() {
			if text, isString := value.(string); isString {
				found[i*l.keysPerCommand()+j] = holding(pipeline.StringValue, []byte(text))
			}
		}
	}
	return nil
}

func (l *link) readHashes(ctx context.Context, keys []string, found []held) error {
	reads, err := askEach(ctx, l, redis.NewStringSliceCmd, "hgetall", keys)
	var fields []pipeline.Field
	for i, read := range reads {
		fields = fields[:0]
		for pair := range slices.Chunk(read.Val(), 2) {
			fields = append(fields, pipeline.Field{Name: []byte(pair[0]), Value: []byte(pair[1])})
		}
		if len(fields) > 0 {
			found[i] = holding(pipeline.HashValue, pipeline.PackFields(fields))
		}
	}
	return err
}

func (l *link) types(ctx context.Context, keys []string) ([]held, error) {
	replies, err := askEach(ctx, l, redis.NewStatusCmd, "type", keys)
	found := make([]held, len(replies))
	for i, reply := range replies {
		if name := reply.Val(); name != "none" {
			found[i] = held{valueType: pipeline.ValueType(name), expiry: noExpiry}
		}
	}
	return found, err
}

// exist does not count as a use of the keys, so it leaves the order of eviction alone.
func (l *link) exist(ctx context.Context, keys []string) ([]bool, error) {
	replies, err := askEach(ctx, l, redis.NewBoolCmd, "exists", keys)
	there := make([]bool, len(replies))
	for i, reply := range replies {
		there[i] = reply.Val()
	}
	return there, err
}

func (l *link) expiries(ctx context.Context, keys []string) ([]int64, error) {
	var calls []redis.Cmder
	for group := range slices.Chunk(keys, l.keysPerCommand()) {
		calls = append(calls, expiriesScript.call(ctx, len(group), appendKeys(nil, group)...))
	}
	if err := l.send(ctx, calls...); err != nil {
		return nil, err
	}
	all := make([]int64, 0, len(keys))
	for _, call := range calls {
		expiries, err := call.(scriptCall).Int64Slice()
		if err != nil {
			return nil, refusal(err)
		}
		all = append(all, expiries...)
	}
	return all, nil
}

// askEach sends one command for each key, a batch at a time.
func askEach[Cmd redis.Cmder](ctx context.Context, l *link, newCmd func(context.Context, ...any) Cmd, name string, keys []string) ([]Cmd, error) {
	replies, commands := make([]Cmd, len(keys)), make([]redis.Cmder, len(keys))
	word := any(name)
	for i := range keys {
		replies[i] = newCmd(ctx, word, &keys[i])
		commands[i] = replies[i]
	}
	for batch := range slices.Chunk(commands, batchKeys) {
		if err := l.send(ctx, batch...); err != nil {
			return nil, err
		}
	}
	return replies, nil
}

// appendKeys passes pointers, which go-redis writes as strings and which cost no allocation.
func appendKeys(args []any, keys []string) []any {
	args = slices.Grow(args, len(keys))
	for i := range keys {
		args = append(args, &keys[i])
	}
	return args
}
