package pipeline

import (
	"maps"
	"slices"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// redisName is the pipeline's setting, the same setting of each key map that can use it, and the plugin that checks it.
const redisName = "redis"

type redisSettings struct {
	URL string          `setting:"url,required,short,secret" help:"the server, as redis://user:password@host:6379/0, or rediss:// for TLS"`
	Own settings.Values `setting:",rest"`
}

// redis returns the pipeline's Redis block, if it has one that is right.
func (l *loader) redis() settings.Values {
	if l.file.Redis == nil || !l.sound(path{redisName}) {
		return nil
	}
	block := settings.Values{"url": l.file.Redis.URL}
	maps.Copy(block, l.file.Redis.Own)
	plugin, err := l.catalog.Find(Ref{Kind: sdk.KindLookup, Name: redisName, Dir: l.pipeline.Dir})
	if err != nil {
		l.fail(path{redisName}, "%v", err)
		return nil
	}
	_, problems := plugin.Inspect(settings.Values{redisName: block})
	if l.include(nil, problems); len(problems) > 0 {
		return nil
	}
	return block
}

// shareRedis gives the pipeline's Redis block to a key map that takes one and has none of its own.
func (l *loader) shareRedis(b Block) {
	takes := slices.ContainsFunc(b.Plugin.Settings, func(s settings.Spec) bool { return s.Name == redisName })
	if b.Plugin.Kind == sdk.KindLookup && takes && l.redisBlock != nil && b.Settings[redisName] == nil {
		b.Settings[redisName] = l.redisBlock
	}
}
