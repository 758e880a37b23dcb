package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// What the words in a name suggest.
var (
	idWords    = strings.Fields("id key code no nr num number uuid guid ref")
	lineWords  = strings.Fields("line position pos seq sequence")
	codeWords  = strings.Fields("zip zipcode postal postcode plz phone telephone mobile fax extension ssn iban ean upc gtin isbn barcode")
	labelWords = strings.Fields("name description title label")
	flagWords  = strings.Fields("is has active enabled deleted discontinued")
	countWords = strings.Fields("count quantity qty units items days hours minutes weight")
	moneyWords = strings.Fields("price amount cost total subtotal revenue sales tax vat fee freight salary wage balance profit " +
		"discount fare tip paid budget net gross usd eur gbp")
	timeWords = strings.Fields("date day time timestamp datetime datum at on dt ts")
	// changeWords name the time of a row's last change, and lifeWords other times that describe a member.
	changeWords = strings.Fields("updated update modified changed effective")
	lifeWords   = strings.Fields("birth birthday born dob hire hired since signup joined registered opened launch valid expiry")
	eventWords  = strings.Fields("order sale invoice transaction payment purchase shipment delivery booking reservation " +
		"return refund rental event visit trip flight ticket call claim reading measurement movement fact")
)

var wordPattern = regexp.MustCompile(`\p{Lu}+\p{Ll}[\p{Ll}\pM\pN]*|[\p{Lu}\pM\pN]+|[\p{Ll}\p{Lo}\p{Lm}\pM\pN]+`)

// acronym matches where a word follows an acronym, as in VATRate but not in IDs.
var acronym = regexp.MustCompile(`(\p{Lu})(\p{Lu}\p{Ll}{2})`)

var signs = strings.NewReplacer("#", " no ", "%", " percent ")

// words splits a name in any case convention.
func words(name string) []string {
	found := wordPattern.FindAllString(acronym.ReplaceAllString(signs.Replace(name), "$1 $2"), -1)
	for i, word := range found {
		found[i] = strings.ToLower(word)
	}
	return found
}

func (p *profile) has(some []string) bool {
	return slices.ContainsFunc(p.words, func(word string) bool { return slices.Contains(some, word) })
}

func (p *profile) startsWith(some []string) bool {
	return len(p.words) > 0 && slices.Contains(some, p.words[0])
}

func (p *profile) endsWith(some []string) bool {
	return len(p.words) > 0 && slices.Contains(some, p.words[len(p.words)-1])
}

// isID reports whether the name is that of an identifier, as customer_id and "Order #" are.
func (p *profile) isID() bool {
	return (p.endsWith(idWords) || p.startsWith([]string{"id"}) || p.endsWith([]string{"sku"})) && !p.has(codeWords)
}

// subject returns the name's words, less those that only say that it identifies.
func (p *profile) subject() []string {
	return slices.DeleteFunc(slices.Clone(p.words), func(word string) bool { return slices.Contains(idWords, word) })
}

// names reports whether the column is named for a table, as customer, customer_id and ship_customer_no are for customers.
func (p *profile) names(t *table) bool {
	subject, noun := p.subject(), t.noun()
	for i := range subject {
		if rest := strings.Join(subject[i:], ""); rest == noun || i == 0 && rest == noun+"id" {
			return true
		}
	}
	return false
}

// noun returns what one row of the table is, in one run of letters.
func (t *table) noun() string { return strings.Join(singular(t.words()), "") }

// words returns the words of the table's name, less those that say what kind of table it is.
func (t *table) words() []string {
	all := words(t.name)
	kept := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return slices.Contains(tableWords, word) })
	if len(kept) == 0 {
		return all
	}
	return kept
}

var tableWords = strings.Fields("dim fact fct tbl stg raw list master data changes history snapshot snapshots")

func isEvent(name []string) bool {
	return len(name) > 0 && slices.Contains(eventWords, singular(name)[len(name)-1])
}

var plurals = [][2]string{
	{"series", "series"}, {"movies", "movie"}, {"people", "person"}, {"ies", "y"}, {"sses", "ss"}, {"tuses", "tus"}, {"xes", "x"},
	{"ches", "ch"}, {"shes", "sh"}, {"ss", "ss"}, {"us", "us"}, {"is", "is"}, {"s", ""},
}

// singular puts the last word in the singular, if it is English.
func singular(name []string) []string {
	name = slices.Clone(name)
	for _, ending := range plurals {
		if last := len(name) - 1; last >= 0 && len(name[last]) > 2 && strings.HasSuffix(name[last], ending[0]) {
			name[last] = strings.TrimSuffix(name[last], ending[0]) + ending[1]
			break
		}
	}
	return name
}

// namespace hands out names that differ, and that leave room for the prefixes and suffixes of tables.
type namespace map[string]bool

func (n namespace) take(words []string, fallback string) string {
	const most = 48
	base := cmp.Or(strings.Join(words, "_"), fallback)
	base = strings.ToValidUTF8(base[:min(len(base), most)], "")
	name := base
	for i := 2; n[name]; i++ {
		name = fmt.Sprint(base, "_", i)
	}
	n[name] = true
	return name
}

// and joins names for a sentence.
func and(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
