use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{TYPES, check_schema, validate};

fn values() -> impl Strategy<Value = Value> {
    let leaves = json!([null, true, 0, 1, 1.0, 1.5, 2, -3, 200, "", "a", "ab", "退款"]);
    select(leaves.as_array().unwrap().clone()).prop_recursive(2, 6, 3, |inner| {
        let fields = prop::collection::vec(("[abc]", inner.clone()), 0..3).prop_map(Value::from_iter);
        prop_oneof![fields, prop::collection::vec(inner, 0..4).prop_map(Value::from)]
    })
}

/// A keyword that holds no further schema, with its setting.
fn plain_keywords() -> impl Strategy<Value = (&'static str, Value)> {
    let sizes = vec!["minItems", "maxItems", "minLength", "maxLength"];
    let bounds = vec!["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
    prop_oneof![
        (Just("type"), select(&TYPES[..]).prop_map(Value::from)),
        (Just("type"), subsequence(&TYPES[..], 1..5).prop_map(Value::from)),
        (Just("const"), values()),
        (Just("enum"), prop::collection::vec(values(), 1..4).prop_map(Value::from)),
        (Just("required"), subsequence(vec!["a", "b"], 0..3).prop_map(Value::from)),
        (Just("uniqueItems"), any::<bool>().prop_map(Value::from)),
        (Just("pattern"), select(vec!["^a$", "b", "^..$"]).prop_map(Value::from)),
        (select(sizes), (0..3).prop_map(Value::from)),
        (select(bounds), select(vec![json!(0.5), json!(1), json!(1.5), json!(2), json!(100)])),
    ]
}

fn schemas(reference: Value) -> impl Strategy<Value = Value> {
    let plain = prop::collection::vec(plain_keywords(), 1..3).prop_map(Value::from_iter);
    let leaf = prop_oneof![6 => plain, 1 => any::<bool>().prop_map(Value::from), 1 => Just(reference)];
    leaf.prop_recursive(2, 8, 3, |inner| {
        let choices = prop::collection::vec(inner.clone(), 1..4).prop_map(Value::from);
        let properties = prop::collection::vec(("[ab]", inner.clone()), 1..3).prop_map(Value::from_iter);
        let keyword = prop_oneof![
            plain_keywords(),
            (select(vec!["items", "additionalProperties"]), inner),
            (select(vec!["allOf", "anyOf", "oneOf"]), choices),
            (Just("properties"), properties),
        ];
        prop::collection::vec(keyword, 1..3).prop_map(Value::from_iter)
    })
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn verdicts_agree_with_the_jsonschema_crate(
        body in schemas(json!({"$ref": "#/$defs/shared"})),
        shared in schemas(json!(true)),
        answers in prop::collection::vec(values(), 20),
    ) {
        let schema = json!({"$defs": {"shared": shared}, "allOf": [body]});
        prop_assert_eq!(check_schema(&schema), Ok(()));
        let reference = jsonschema::validator_for(&schema).unwrap();
        for answer in answers {
            prop_assert_eq!(validate(&schema, &answer).is_ok(), reference.is_valid(&answer), "{} in {}", answer, schema);
        }
    }
}

#[test]
fn a_flaw_is_named_with_its_place() {
    for (schema, path, words) in [
        (json!("string"), "", "must be a mapping"),
        (json!({"properties": {"a": {"not": {}}}}), "properties/a/not", "`not` is not supported"),
        (json!({"anyOf": [true, {"type": "strng"}]}), "anyOf/1/type", "string"),
        (json!({"type": ["string", null]}), "type", "in quotes"),
        (json!({"items": [true]}), "items", "must be a mapping"),
        (json!({"items": {"$id": "other"}}), "items/$id", "only at the top"),
        (json!({"pattern": "("}), "pattern", "unclosed group"),
        (json!({"minItems": -1}), "minItems", "0 or more"),
        (json!({"multipleOf": 0}), "multipleOf", "above 0"),
        (json!({"required": true}), "required", "list of names"),
        (json!({"$ref": "#/$defs/gone"}), "$ref", "does not define"),
        (json!({"$ref": "other.json"}), "$ref", "#/$defs/NAME"),
    ] {
        let flaw = check_schema(&schema).unwrap_err();
        assert_eq!(flaw.path.join("/"), path);
        assert!(flaw.message.contains(words), "{flaw:?}");
    }
    assert_eq!(check_schema(&json!({"$id": "a", "title": "t", "format": "date", "default": {"not": 1}})), Ok(()));
}

#[test]
fn a_mismatch_names_its_place_in_the_answer() {
    let schema = json!({"properties": {"lines": {"items": {"properties": {"count": {"minimum": 1}}}}}});
    let answer = json!({"lines": [{"count": 1}, {"count": 0}]});
    assert_eq!(validate(&schema, &answer).unwrap_err(), "`answer.lines[1].count` must be at least 1, but is 0");
}

#[test]
fn multiples_are_exact() {
    let cents = json!({"multipleOf": 0.01});
    for amount in [json!(19.99), json!(-0.07), json!(1e300), json!(u64::MAX)] {
        assert_eq!(validate(&cents, &amount), Ok(()));
    }
    assert!(validate(&cents, &json!(19.991)).is_err());
}

#[test]
fn endless_and_exponential_schemas_are_cut_short() {
    let endless = json!({"anyOf": [{"$ref": "#"}, true]});
    assert!(validate(&endless, &json!(1)).unwrap_err().contains("leads to itself"));

    let mut doubling = json!({"$ref": "#/$defs/0", "$defs": {"40": {"enum": vec![1; 1000]}}});
    for level in 0..40 {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        doubling["$defs"][level.to_string()] = json!({"allOf": [next, next]});
    }
    assert!(validate(&doubling, &json!(1)).unwrap_err().contains("more than the limit"));
}
