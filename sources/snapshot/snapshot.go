package snapshot

import (
	"context"
	"fmt"
	"io"
	"os"

	"preheat/internal/snapshotfile"
	"preheat/pipeline"
)

type snapshot struct {
	*snapshotfile.Reader
	path string
	file *os.File
	// The filter is opened with the snapshot, so that it too survives pruning.
	// Its absence matters only to those who ask for it.
	filter    *os.File
	filterErr error
}

// Open opens the snapshot of any job at a path or URL, and refuses a damaged one.
func Open(ctx context.Context, path string) (pipeline.Snapshot, error) {
	file, err := snapshotfile.Open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the snapshot: %w", err)
	}
	s := &snapshot{path: path, file: file}
	if s.Reader, err = check(ctx, path, file); err != nil {
		_ = file.Close()
		return nil, err
	}
	if s.Manifest().FilterDigest != "" {
		s.filter, s.filterErr = snapshotfile.Open(ctx, snapshotfile.FilterOf(path))
	}
	return s, nil
}

func check(ctx context.Context, path string, file *os.File) (*snapshotfile.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, pipeline.Usagef("%s is not a file; name one snapshot, ending in .parquet", path)
	}
	return snapshotfile.NewReader(ctx, path, file, info.Size())
}

func (s *snapshot) Path() string { return s.path }

func (s *snapshot) Filter(context.Context) ([]byte, error) {
	digest := s.Manifest().FilterDigest
	if digest == "" {
		return nil, nil
	}
	filter, err := s.readFilter()
	if err != nil {
		return nil, fmt.Errorf("cannot read the Bloom filter that belongs beside %s: %w", s.path, err)
	}
	if snapshotfile.Digest(filter) != digest {
		return nil, fmt.Errorf("the Bloom filter %s %w; make a new one with `hotstat build`", snapshotfile.FilterOf(s.path), snapshotfile.ErrDamaged)
	}
	return filter, nil
}

func (s *snapshot) readFilter() ([]byte, error) {
	if s.filterErr != nil {
		return nil, s.filterErr
	}
	info, err := s.filter.Stat()
	if err != nil {
		return nil, err
	}
	filter := make([]byte, info.Size())
	_, err = io.ReadFull(io.NewSectionReader(s.filter, 0, info.Size()), filter)
	return filter, err
}

func (s *snapshot) Close() error {
	if s.filter != nil {
		_ = s.filter.Close()
	}
	return s.file.Close()
}
