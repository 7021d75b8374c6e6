package io.mcpvisor.internal.protocol;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArgumentCheckTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'required':['a']}                                              | {}            | arguments must have "a"
      {'properties':{'a':{'type':'integer'}}}                         | {'a':'1'}     | arguments.a must be of the type "integer"
      {'properties':{'a':{'items':{'enum':['x']}}}}                   | {'a':['y']}   | arguments.a[] must be one of the values in its enum
      {'properties':{},'additionalProperties':false}                  | {'b':1}       | arguments must not have "b"
      {'type':'object'}                                               | []            | arguments must be of the type "object"
      {'properties':{'a':{'type':['string','number']}}}               | {'a':1.5}     |
      {'properties':{'a':{'type':'string'}}}                          | {'a':null}    |
      {'required':['a'],'properties':{'a':{'default':1}}}             | {}            |
      {'properties':{'a':{'type':'int'}}}                             | {'a':'x'}     |
      {'properties':{'a':{'anyOf':[{'type':'string'}]}}}              | {'a':1}       |
      {'patternProperties':{'.':{}},'additionalProperties':false}     | {'b':1}       |
      {'properties':{'a':{'prefixItems':[{}],'items':{'type':'null'}}}} | {'a':[1]}   |
      """)
  void onlyAPlainFaultIsFound(String schema, String arguments, String expected) {
    assertThat(ArgumentCheck.problem(json(schema), json(arguments)).orElse(null))
        .isEqualTo(expected);
  }
}
