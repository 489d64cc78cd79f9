"""A small project in Kotlin and Java, built by Gradle or by Maven. Its third module, `site`, cannot be built at all."""

from tests.support.history import REPORT, History
from tests.support.java_projects import PARENT, dependency, pom

KOTLIN = "1.9.24"
MONEY = "core/src/main/kotlin/shop/core/Money.kt"
CART_TEST = "cart/src/test/kotlin/shop/cart/Totals.kt"
LINTER = "invalid.shop.tidy"
"""No repository has this plugin."""
GRADLE = {
    "settings.gradle": "rootProject.name = 'shop'\ninclude 'core', 'cart', 'site'\n",
    "build.gradle": f"""plugins {{
    id 'org.jetbrains.kotlin.jvm' version '{KOTLIN}' apply false
    id '{LINTER}' version '1.0'
}}

tidy {{
    exclude '**/build/**'
}}

subprojects {{
    group = 'shop'
    repositories {{ mavenCentral() }}
}}
""",
    "core/build.gradle": f"""apply plugin: 'org.jetbrains.kotlin.jvm'
apply plugin: '{LINTER}'

kotlin {{ jvmToolchain(11) }}
""",
    "cart/build.gradle": """apply plugin: 'org.jetbrains.kotlin.jvm'

dependencies {
    api project(':core')
    testImplementation 'org.jetbrains.kotlin:kotlin-test'
}
test { useJUnitPlatform() }
""",
    "site/build.gradle": "throw new GradleException('This module needs a tool that is not here.')\n",
    "gradle/wrapper/gradle-wrapper.properties": "distributionUrl=gradle-8.7-bin.zip\n",
}
MAVEN = {
    "pom.xml": pom(
        "shop",
        f"""<groupId>shop</groupId><version>1.0-SNAPSHOT</version><packaging>pom</packaging>
  <modules><module>core</module><module>cart</module><module>site</module></modules>
  <properties><maven.compiler.release>11</maven.compiler.release></properties>
  <dependencies>{dependency(f"org.jetbrains.kotlin:kotlin-stdlib:{KOTLIN}", "compile")}</dependencies>
  <build><plugins><plugin>
    <groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-maven-plugin</artifactId><version>{KOTLIN}</version>
    <configuration><jvmTarget>11</jvmTarget></configuration>
    <executions>
      <execution><id>main</id><goals><goal>compile</goal></goals>
        <configuration><sourceDirs><dir>src/main/kotlin</dir><dir>src/main/java</dir></sourceDirs></configuration>
      </execution>
      <execution><id>test</id><goals><goal>test-compile</goal></goals>
        <configuration><sourceDirs><dir>src/test/kotlin</dir></sourceDirs></configuration>
      </execution>
    </executions>
  </plugin></plugins></build>""",
    ),
    "core/pom.xml": pom("core", PARENT),
    "cart/pom.xml": pom(
        "cart",
        f"""{PARENT}<dependencies>{dependency("shop:core:1.0-SNAPSHOT", "compile")}
  {dependency(f"org.jetbrains.kotlin:kotlin-test-junit:{KOTLIN}", "test")}</dependencies>""",
    ),
    "site/pom.xml": pom("site", PARENT),
}
SOURCES = {
    "core/src/main/java/shop/core/Digits.java": """package shop.core;

public class Digits {
    public static String pair(int number) {
        return String.format("%02d", number % Money.UNIT);
    }
}
""",
    "cart/src/main/kotlin/shop/cart/Cart.kt": """package shop.cart

import shop.core.Money

internal fun total(vararg prices: Int) = Money(Money.format(prices.sum()))
""",
    "site/src/main/java/shop/site/Page.java": "package shop.site;\n\nclass Page extends Missing {}\n",
    "site/src/test/java/shop/site/PageTest.java": "package shop.site;\n\nclass PageTest { @Test void shows() {} }\n",
}


def money(*, signed, parses):
    sign = '(if (cents < 0) "-" else "") + "${Math.abs(cents) / UNIT}.${Digits.pair(Math.abs(cents))}"'
    plain = '"${cents / UNIT}.${Digits.pair(cents)}"'
    parse = """
/** Reads an amount such as `1.50`, and gives it in cents. */
fun parseAmount(text: String): Int = text.toBigDecimal().movePointRight(2).intValueExact()
"""
    return f"""package shop.core

data class Money(val shown: String) {{
    companion object {{
        const val UNIT = 100

        fun format(cents: Int): String {{
            return {sign if signed else plain}
        }}
    }}
}}
{parse if parses else ""}"""


OLD_TESTS = """package shop.cart

import kotlin.test.*
import shop.core.Money

class PurchaseTest {
    @Test
    fun addsUp() {
        assertEquals(Money("3.50"), total(100, 250))
    }
}
"""
NEW_TESTS = {
    CART_TEST: f"""{OLD_TESTS}
class RefundTest {{
    @Test
    fun `a refund keeps its sign`() {{
        assertEquals(Money("-0.05"), total(-5))
        assertEquals(Money("-1.50"), total(100, -250))
    }}
}}
""",
    "cart/src/test/kotlin/shop/cart/ParsingTest.kt": """package shop.cart

import kotlin.test.Test
import shop.core.parseAmount

class ParsingTest {
    @Test
    fun readsARefund() = assert(parseAmount("-1.50") == -150)
}
""",
}


def shop(path, build):
    """Pull request 1 mends a bug and adds a function in one module, and tests both from another."""
    history = History(path, {**build, **SOURCES, MONEY: money(signed=False, parses=False), CART_TEST: OLD_TESTS})
    body = "A total below zero is shown with a minus sign in the wrong place. Amounts also need to be read back."
    history.squash(1, "Handle refunds", {MONEY: money(signed=True, parses=True), **NEW_TESTS}, f"{body} {REPORT}")
    return history
