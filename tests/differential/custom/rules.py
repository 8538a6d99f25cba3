"""Rules for the differential tests of CEL, with the schema and the object that they are about."""

import yaml

SCHEMA = yaml.safe_load("""
type: object
properties:
  word: &word {type: string, maxLength: 20}
  absent: *word
  max-age: {type: string, format: duration, maxLength: 20}
  namespace: *word
  a.b/c__d: *word
  nothing: {type: string, nullable: true, maxLength: 20}
  count: {type: integer}
  ratio: {type: number}
  whole: {type: number}
  flag: {type: boolean}
  port: {x-kubernetes-int-or-string: true, maxLength: 20}
  at: {type: string, format: date-time}
  day: {type: string, format: date}
  blob: {type: string, format: byte, maxLength: 20}
  numbers: {type: array, maxItems: 5, items: {type: integer}}
  empty: {type: array, maxItems: 5, items: {type: integer}}
  tags: {type: array, maxItems: 5, items: *word, x-kubernetes-list-type: set}
  env: {type: object, maxProperties: 5, additionalProperties: *word}
  inner: {type: object, properties: {a: *word, b: *word}}
  child: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  listeners:
    type: array
    maxItems: 5
    items: {type: object, properties: {name: *word, hostname: *word, port: {type: integer}}}
""")
OBJECT = yaml.safe_load("""
{word: héllo, max-age: 90m, namespace: ns, a.b/c__d: odd, nothing: null, count: 3, ratio: 1.5, whole: 2, flag: true,
 port: 50%, at: "2020-03-04T05:06:07.25Z", day: "2020-03-04", blob: YWJj, numbers: [3, 1, 2], empty: [], tags: [b, a],
 env: {k: v, x-y: z}, inner: {a: x}, child: {apiVersion: v1, kind: Pod, metadata: {name: p}},
 listeners: [{name: a, port: 80}, {name: b, port: 443, hostname: b.io}]}
""")

# Some hold, some do not, and some end in an error.
VALID = r'''
size(self.word) == 5 && self.word.size() == 5 && size(bytes(self.word)) == 6
self.max__dash__age > duration('1h') && self.__namespace__ == 'ns' && self.a__dot__b__slash__c__underscores__d == 'odd'
self.namespace == 'ns' && .self.flag
has(self.nothing)
has(self.env.k) && !has(self.env.j) && 'x-y' in self.env && self.env['x-y'] == 'z'
self.absent == 'a'
self.absent == 'a' || true
self.absent == 'a' && false
self.env['j'] == 'a'
self.numbers[3] == 1
self.numbers[-1] == 1
self.listeners.exists(l, l.hostname == 'b.io')
self.listeners.all(l, l.hostname == 'c.io')
self.listeners.all(l, l.hostname == 'b.io')
self.listeners.exists_one(l, l.hostname == 'b.io')
self.listeners.all(a, self.listeners.exists_one(b, a.port == b.port && (has(a.hostname) ? has(b.hostname) : true)))
self.listeners.filter(l, l.port in [80, 8080]).map(l, l.name) == ['a']
self.numbers.map(n, n > 1, n * 2) == [6, 4]
self.env.all(k, k.size() < 4) && self.env.map(k, self.env[k]).size() == 2
self.env.all(k, v, k != v) && self.numbers.exists(i, n, i == 1 && n == 1) && self.numbers.existsOne(i, n, n > 2)
self.numbers.transformList(i, n, i + n) == [3, 2, 4] && self.numbers.transformList(i, n, i > 0, n) == [1, 2]
self.env.transformMap(k, v, k + v).k == 'kv' && self.env.transformMapEntry(k, v, {v: k}) == {'v': 'k', 'z': 'x-y'}
self.numbers.transformMapEntry(i, n, {'a': n}).size() == 1
self.tags.all(format, format.startsWith('a') || format == 'b') && self.tags.all(ip, ip.size() == 1)
self.tags == ['a', 'b']
['a', 'b'] == self.tags
self.numbers == [1, 2, 3]
self.tags + ['a', 'c'] == ['c', 'b', 'a']
self.inner == self.inner && self.listeners[0] != self.listeners[1] && self.inner != null
self.child.kind == 'Pod' && self.child.metadata.name == 'p' && self.child.apiVersion == 'v1'
(has(self.word) ? 1 : 0) + (has(self.absent) ? 1 : 0) == 1 && [has(self.word), false].filter(x, x).size() == 1
type(self.port) == string ? self.port.matches('^[0-9]+%$') : self.port > 0
self.port > 0
self.port == 1
type(self.whole) == double && type(self.count) == int && type(1u) == uint && type(int) == type && type([1]) == list
type(self.at) == google.protobuf.Timestamp && type(null) == null_type && type(self.env) == map
self.count < self.ratio * 3.0 && 1u < 2 && self.whole / 4.0 == 0.5 && double(self.count) == 3.0
-7 / 2 == -3 && -7 % 2 == -1 && 7u / 2u == 3u && 0x1F == 31 && 1e3 == 1000.0 && .5 == 0.5 && --1 == 1
self.count / (self.count - 3) == 1
self.count % (self.count - 3) == 1
9223372036854775807 + self.count > 0
-9223372036854775808 < self.count
uint(self.count) - 4u > 0u
1.0 / (self.whole - 2.0) > 1e300
int('12') == 12 && int(self.ratio) == 1 && uint('3') == 3u && double('1.5') == 1.5 && bool('true')
int(self.word) == 1
string(1.5) == '1.5' && string(2.0) == '2' && string(1e21) == '1e+21' && string(true) == 'true' && string(3u) == '3'
string(1234567.0) == '1.234567e+06' && string(0.00001) == '1e-05'
self.blob == b'abc' && string(self.blob) == 'abc' && b'\xff'.size() == 1 && b'é'.size() == 2
'\u00e9\x41\101\n\'' == "éAA\n'" && r'\d' == '\\d' && """a"b""" == 'a"b'
self.word.matches('^h') // and a comment (with brackets)
'a{'.matches('^a{$') && 'a-'.matches('^[\\w-.]+$') && !'é'.matches('^\\w$') && matches('ab', '(?i)B')
self.word.find('l+') == 'll' && self.word.findAll('l') == ['l', 'l'] && self.word.findAll('l', 1).size() == 1
self.word.find('x') == '' && self.word.findAll('x') == []
self.word.charAt(1) == 'é' && self.word.indexOf('l') == 2 && self.word.lastIndexOf('l') == 3
self.word.indexOf('l', 3) == 3 && self.word.lastIndexOf('l', 2) == 2 && self.word.substring(1, 3) == 'él'
self.word.substring(9) == ''
self.word.upperAscii() == 'HéLLO' && 'ÉA'.lowerAscii() == 'Éa' && ' a\n'.trim() == 'a'
self.word.replace('l', 'L') == 'héLLo' && self.word.replace('l', 'L', 1) == 'héLlo'
'a,b,c'.split(',') == ['a', 'b', 'c'] && 'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'ab'.split('') == ['a', 'b']
self.tags.join() == 'ba' && self.tags.join('-') == 'b-a' && strings.quote('a"') == '"a\\""'
'%s is %d%% of %.2f, %x'.format(['a', 1, 1.5, 255]) == 'a is 1% of 1.50, ff'
'%s %s %s'.format([['a'], true, {'k': 1}]) == '["a"] true {"k":1}'
self.word.contains('ll') && self.word.endsWith('o') && self.word < 'i' && self.word + '!' == 'héllo!'
self.numbers.indexOf(1) == 1 && self.numbers.lastIndexOf(7) == -1 && !self.numbers.isSorted()
self.numbers.sum() == 6 && self.numbers.min() == 1 && self.numbers.max() == 3 && self.empty.sum() == 0
self.empty.min() == 0
sets.contains(self.numbers, [1]) && sets.equivalent(self.numbers, [1, 2, 3, 3]) && !sets.intersects(self.numbers, [7])
self.?absent.orValue('a') == 'a' && self.?inner.a.value() == 'x' && !self.?inner.?b.hasValue()
self.?absent.value() == 'a'
self.?absent.or(self.?word).value() == 'héllo' && self.?word.orValue(self.absent) == 'héllo'
self.env[?'k'].hasValue() && !self.numbers[?7].hasValue() && self.?env['k'].value() == 'v'
self.?word.optMap(w, w.size()).orValue(0) == 5 && !self.?inner.optFlatMap(i, i.?b).hasValue()
optional.none().or(optional.of(3)).value() == 3 && !optional.ofNonZeroValue('').hasValue()
[?self.?absent, ?self.?word] == ['héllo'] && {?'a': self.?absent}.size() == 0 && has(self.?inner.a)
self.numbers.first().value() == 3 && !self.empty.last().hasValue() && optional.unwrap([self.?count]) == [3]
self.at - self.day == duration('5h6m7.25s') && self.at + duration('1h') > timestamp('2020-03-04T06:00:00Z')
self.at.getFullYear() == 2020 && self.at.getMonth() == 2 && self.at.getDate() == 4 && self.at.getDayOfWeek() == 3
self.at.getHours('Europe/Oslo') == 6 && self.at.getMinutes('-00:30') == 36 && self.at.getMilliseconds() == 250
string(self.at) == '2020-03-04T05:06:07.25Z' && string(self.day) == '2020-03-04T00:00:00Z' && int(self.day) > 0
string(self.max__dash__age) == '5400s' && self.max__dash__age.getHours() == 1 && duration('1.5s').getSeconds() == 1
duration(self.word) > duration('1s')
quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('1k') == quantity('1000') && !isQuantity('1 G')
quantity('1').add(quantity('500m')).sub(1).asApproximateFloat() == 0.5 && quantity('1k').asInteger() == 1000
sign(quantity('-1')) == -1 && quantity('1').compareTo(quantity('2')) == -1 && !quantity('1m').isInteger()
quantity(self.word).isInteger()
isURL('https://a.io/b') && isURL('/path') && !isURL('a.io') && !isURL('https://a b') && !isURL('https://a:x/')
url('https://u@[::1]:80/a b?k=1&k=2').getHost() == '[::1]:80' && url('https://[::1]:80').getHostname() == '::1'
url('https://A.io/a b').getEscapedPath() == '/a%20b' && url('https://A.io').getHostname() == 'A.io'
url('/?k=1&k=2&e').getQuery() == {'k': ['1', '2'], 'e': ['']} && url('https://a').getPort() == ''
isIP('10.0.0.1') && !isIP('010.0.0.1') && !isIP('::ffff:1.2.3.4') && !isIP('fe80::1%eth0') && !isIP('10.0.0.1/8')
ip('::1').family() == 6 && ip('127.0.0.1').isLoopback() && ip('10.0.0.1').isGlobalUnicast() && ip('::').isUnspecified()
ip('224.0.0.1').isLinkLocalMulticast() && ip('fe80::1').isLinkLocalUnicast() && !ip.isCanonical('2001:DB8::1')
cidr('10.0.0.0/8').containsIP('10.1.1.1') && !cidr('10.0.0.0/8').containsIP(ip('::1')) && !isCIDR('10.0.0.0')
cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') && cidr('10.1.1.1/8').masked() == cidr('10.0.0.0/8')
cidr('10.1.1.1/8').ip() == ip('10.1.1.1') && cidr('::/64').prefixLength() == 64 && string(cidr('::/64')) == '::/64'
semver('1.2.3').minor() == 2 && semver('1.0.0-rc.2').isLessThan(semver('1.0.0-rc.10')) && !isSemver('v1.0')
semver('1.0.0').isGreaterThan(semver('1.0.0-a')) && semver('v1.02', true) == semver('1.2.0') && isSemver('v1', true)
!format.dns1123Label().validate('a').hasValue() && format.named('uuid').value().validate('a').hasValue()
!format.dns1123SubdomainPrefix().validate('ab-').hasValue() && !format.named('other').hasValue()
'''.strip().splitlines()

INVALID = r"""
self.other == 1
self.inner.c == 'a'
self.listeners.all(l, l.protocol == 'a')
self.child.spec == 1
self.child.metadata.namespace == 'a'
self.count == 'a'
self.count == 1.0
self.count + self.ratio > 1.0
self.word != null
self.nothing == null
self.at == '2020'
self.max__dash__age > '1h'
self.word.size == 1
self.word.length() == 1
self.count.startsWith('a')
contains(self.word, 'a')
self.numbers.contains(1)
self.count in self.tags
self.env[1] == 'a'
self.inner['a'] == 'x'
self.inner.size() == 1
self.inner.all(k, k == 'a')
self.word.all(c, c == 'a')
self.numbers.all(n, n)
self.count && true
self.flag ? 1 : 'a'
self.count
self.?word == 'a'
count == 1
has(self)
has(self.env['k'])
self.numbers.all(1, true)
quantity('1') > quantity('2')
math.greatest(1, 2) == 2
self.numbers.sort() == [1]
self.word = 'a'
self.word == 'a
self.word.matches('\d')
self.word.matches('(')
self.max__dash__age > duration('1 day')
self.tags.sum() == 'a'
(self.flag
self.flag and true
9223372036854775808 > 1
""".strip().splitlines()
