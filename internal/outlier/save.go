package outlier

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Version is the version of the saved detector. It changes with the meaning of any saved field.
const Version = 2

// MarshalJSON implements json.Marshaler.
func (d *Detector) MarshalJSON() ([]byte, error) { return json.Marshal(d.parameters) }

// Unmarshal restores a detector that was saved at the given version, migrating it if that is an
// earlier one. It refuses parameters that no fit could have given.
func Unmarshal(text []byte, version int) (*Detector, error) {
	d := new(Detector)
	if err := json.Unmarshal(text, &d.parameters); err != nil {
		return nil, err
	}
	if d.Frame == nil || d.Frame.Validate() != nil {
		return nil, errors.New("rule.frame is missing or out of range")
	}
	if version < Version {
		if err := d.migrateVersion1(text); err != nil {
			return nil, err
		}
	}
	for index := range d.Summaries {
		if err := d.Summaries[index].validateParameters(); err != nil {
			return nil, fmt.Errorf("rule.summaries[%d]: %w", index, err)
		}
	}
	if d.Adjustment != nil {
		if err := d.Adjustment.restoreModel(); err != nil {
			return nil, fmt.Errorf("rule.adjustment: %w", err)
		}
	}
	if d.Model == nil {
		if len(d.Strata) > 0 {
			return nil, errors.New("rule.model is missing")
		}
		return d, nil
	}
	if err := errors.Join(d.Strata.Restore(), d.Reference.Validate()); err != nil {
		return nil, fmt.Errorf("rule: %w", err)
	}
	return d, nil
}
