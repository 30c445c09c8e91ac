// Package modelfile reads and writes the envelope of a saved model: its signature, format and checksum.
// docs/model-format.md describes it.
package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// An envelope is the top-level JSON object.
type envelope struct {
	Dirigo   string          `json:"dirigo"`
	Format   int             `json:"format"`
	Requires []string        `json:"requires"`
	Checksum string          `json:"sha256"` // of Fits without white space
	Fits     json.RawMessage `json:"fits"`
}

// FormatVersion is the format that Write writes, and the highest that Read reads.
const FormatVersion = 2

const (
	fileSignature = "model"
	maxFileBytes  = 1 << 30
)

// Write writes fits in an envelope.
func Write[Fit any](w io.Writer, fits []Fit) error {
	if len(fits) == 0 {
		return errors.New("there is no model to save")
	}
	text, err := json.Marshal(fits)
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(envelope{fileSignature, FormatVersion, []string{}, computeChecksum(text), text})
}

func computeChecksum(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// Read checks the envelope, and returns its fits, of which there is at least one.
// It also returns the format of the file.
func Read[Fit any](r io.Reader) ([]Fit, int, error) {
	var file envelope
	err := json.NewDecoder(io.LimitReader(r, maxFileBytes)).Decode(&file)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, 0, errors.New("the model file is truncated; copy it again, or fit it again")
	case file.Dirigo == fileSignature && file.Format > FormatVersion:
		return nil, 0, NewVersionError(
			fmt.Sprintf("has format %d, and this release reads up to %d", file.Format, FormatVersion),
		)
	case err != nil:
		return nil, 0, fmt.Errorf("this is not a saved model, or it is damaged: %w", err)
	case file.Dirigo != fileSignature || file.Format < 1:
		return nil, 0, errors.New("this is not a saved model")
	case len(file.Requires) > 0:
		return nil, 0, NewVersionError(fmt.Sprintf("requires %q", file.Requires))
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, file.Fits); err != nil || computeChecksum(compact.Bytes()) != file.Checksum {
		return nil, 0, NewCorruptionError(errors.New("the sha256 checksum does not match fits"))
	}
	var fits []Fit
	if err := json.Unmarshal(file.Fits, &fits); err != nil {
		return nil, 0, NewCorruptionError(err)
	}
	if len(fits) == 0 {
		return nil, 0, NewCorruptionError(errors.New("fits is empty"))
	}
	return fits, file.Format, nil
}

// NewVersionError returns the error for a model that needs a newer release. detail follows "it".
func NewVersionError(detail string) error {
	return fmt.Errorf("the model comes from a newer release: it %s; upgrade Dirigo", detail)
}

// NewCorruptionError returns the error for a damaged model.
func NewCorruptionError(cause error) error {
	return fmt.Errorf("the model is damaged: %w; copy it again, or fit it again", cause)
}
