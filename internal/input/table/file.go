package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// A File is an open input file, decompressed if it is gzip.
type File struct {
	Name   string // for messages
	IsGzip bool

	ctx        context.Context
	reader     *bufio.Reader
	bufferSize int      // reduced for a small file, since a directory may contain thousands
	osFile     *os.File // nil for standard input
}

// OpenFile opens path, or standard input for "-". Reads fail once ctx is done.
func OpenFile(ctx context.Context, path string, stdin io.Reader) (*File, error) {
	f := &File{Name: path, ctx: ctx, bufferSize: 64 << 10}
	counter := &raw.CountingReader{Ctx: ctx, Reader: stdin}
	if path == "-" {
		f.Name = "standard input"
		if stdin == nil {
			return nil, errors.New("there is no standard input to read")
		}
	} else {
		osFile, err := os.Open(path)
		if err != nil {
			return nil, f.wrapError(err)
		}
		f.osFile = osFile
		counter.Reader = osFile
		if info, err := osFile.Stat(); err == nil && info.Mode().IsRegular() && info.Size() < 64<<10 {
			f.bufferSize = 64 << bits.Len(uint(info.Size()/64))
		}
	}
	f.reader = bufio.NewReaderSize(counter, f.bufferSize)
	if bytes.HasPrefix(f.peekBytes(2), []byte{0x1f, 0x8b}) {
		decompressor, err := gzip.NewReader(requireBGZFEnd(f.reader))
		if err != nil {
			_ = f.Close()
			return nil, f.wrapError(err)
		}
		f.IsGzip = true
		f.bufferSize = 64 << 10
		f.reader = bufio.NewReaderSize(
			&decompressionLimiter{r: decompressor, compressedBytes: &counter.ByteCount},
			64<<10,
		)
	}
	return f, nil
}

// Read implements io.Reader.
func (f *File) Read(p []byte) (int, error) { return f.reader.Read(p) }

// Close closes the file. Standard input stays open.
func (f *File) Close() error {
	if f.osFile == nil {
		return nil
	}
	return f.osFile.Close()
}

// peekBytes returns up to n bytes without consuming them. A read error is returned by the next Read.
func (f *File) peekBytes(n int) []byte {
	head, _ := f.reader.Peek(n)
	return head
}

// openRandomAccess returns the file for a format that needs random access. A pipe or a gzip stream is buffered in
// memory.
func (f *File) openRandomAccess() (*io.SectionReader, error) {
	if f.osFile != nil && !f.IsGzip {
		if info, err := f.osFile.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(f.osFile, 0, info.Size()), nil
		}
	}
	contents, err := io.ReadAll(io.LimitReader(f, raw.MaxBufferedBytes+1))
	if err != nil {
		return nil, f.wrapError(err)
	}
	if len(contents) > raw.MaxBufferedBytes {
		return nil, fmt.Errorf(
			"%s: this format cannot be streamed, and is over the limit of %d MB for a pipe or gzip; give it as a plain file",
			f.Name,
			raw.MaxBufferedBytes>>20,
		)
	}
	return io.NewSectionReader(bytes.NewReader(contents), 0, int64(len(contents))), nil
}

func (f *File) wrapError(err error) error { return raw.WrapFileError(f.Name, err) }

// decompressionLimiter fails when the decompressed size exceeds both the absolute limit and the ratio limit.
type decompressionLimiter struct {
	r                 io.Reader
	compressedBytes   *int64
	decompressedBytes int64
}

func (u *decompressionLimiter) Read(p []byte) (int, error) {
	if u.decompressedBytes > max(raw.MinDecompressionLimit, raw.MaxCompressionRatio**u.compressedBytes) {
		return 0, raw.ErrDecompressedSize
	}
	n, err := u.r.Read(p)
	u.decompressedBytes += int64(n)
	return n, err
}

// OpenText opens path, or standard input for "-", as text. It uses only opts.Stdin and opts.Encoding.
func OpenText(ctx context.Context, path string, opts Options) (*raw.Text, error) {
	f, err := OpenFile(ctx, path, opts.Stdin)
	if err != nil {
		return nil, err
	}
	t, err := f.DecodeText(opts.Encoding)
	if err != nil {
		_ = f.Close()
	}
	return t, err
}

// DecodeText returns the rest of the file as text. A byte-order mark overrides encoding, and "" means UTF-8.
func (f *File) DecodeText(encoding string) (*raw.Text, error) {
	return raw.NewText(f.Name, f, encoding, f.bufferSize)
}
