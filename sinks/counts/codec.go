package counts

import (
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// A codec compresses pages with one small encoder. The library's own keeps one of 8 MiB for each processor that it has run on.
type codec struct {
	compress.Codec
	encoder *zstd.Encoder
}

func newCodec() (codec, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(parquet.DefaultPageBufferSize), zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false))
	return codec{Codec: &parquet.Zstd, encoder: encoder}, err
}

func (c codec) Encode(dst, src []byte) ([]byte, error) { return c.encoder.EncodeAll(src, dst[:0]), nil }
