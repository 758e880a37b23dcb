{% snapshot dim_member %}
{{ config(
    unique_key='member_id', strategy='check', hard_deletes='invalidate',
    check_cols=['name', 'email', 'phone', 'street', 'city', 'region', 'postcode', 'segment', 'credit_limit', 'born'],
    snapshot_meta_column_names={'dbt_valid_from': 'valid_from', 'dbt_valid_to': 'valid_to'}
) }}
{% if target.type == 'duckdb' %}
SELECT * FROM read_csv('data/members.csv', header = true, auto_detect = false, columns = {
    member_id: 'TEXT', name: 'TEXT', email: 'TEXT', phone: 'TEXT', street: 'TEXT', city: 'TEXT', region: 'TEXT',
    postcode: 'TEXT', segment: 'TEXT', credit_limit: 'INT', born: 'DATE'})
{% else %}
SELECT * FROM staged
{% endif %}
{% endsnapshot %}
