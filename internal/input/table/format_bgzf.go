package table

import (
	"bufio"
	"errors"
	"io"
)

// emptyMemberTrailer is the checksum and length of the empty gzip member that ends a BGZF file. Without that member,
// a file that is truncated between two members is still valid gzip.
const emptyMemberTrailer = "\x00\x00\x00\x00\x00\x00\x00\x00"

var errNoBGZFEnd = errors.New(
	"the file is cut short or damaged (the bgzip end-of-file block is absent); copy or compress it again",
)

// requireBGZFEnd returns a reader of a gzip stream. If the stream is BGZF and lacks the end block, its last read fails.
func requireBGZFEnd(compressed *bufio.Reader) io.Reader {
	header, _ := compressed.Peek(16)
	if len(header) < 16 || string(header[:4]) != "\x1f\x8b\x08\x04" || string(header[12:]) != "BC\x02\x00" {
		return compressed
	}
	return &bgzfReader{compressed: compressed}
}

type bgzfReader struct {
	compressed io.Reader
	tail       []byte // the last bytes read, up to the length of a trailer
}

func (r *bgzfReader) Read(p []byte) (int, error) {
	n, err := r.compressed.Read(p)
	r.tail = append(r.tail, p[max(0, n-len(emptyMemberTrailer)):n]...)
	r.tail = r.tail[max(0, len(r.tail)-len(emptyMemberTrailer)):]
	if errors.Is(err, io.EOF) && string(r.tail) != emptyMemberTrailer {
		err = errNoBGZFEnd
	}
	return n, err
}
