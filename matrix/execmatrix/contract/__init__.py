"""The execution-result/v1 contract: records, rules, schemas, validation and comparison."""
