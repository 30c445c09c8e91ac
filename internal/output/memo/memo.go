// Package memo caches formatted values. A genome has millions of tests, but few distinct ones.
package memo

// Wrap returns a function that calls compute once for each distinct key. It is not safe for concurrent use.
func Wrap[K comparable, V any](compute func(K) V) func(K) V {
	cache := map[K]V{}
	return func(key K) V {
		value, ok := cache[key]
		if !ok {
			value = compute(key)
			cache[key] = value
		}
		return value
	}
}
